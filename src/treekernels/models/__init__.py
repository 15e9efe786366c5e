"""From labelled texts to a fitted model, for the estimators, the commands and the workflow alike.

`resolve` turns a model's name, a config and the user's options into a ModelSpec, which is plain
data. `fit` turns that, once its kernels are built, into a Model, which predicts and is stored.
"""
