"""From texts to a fitted model, for the estimators, the commands and the workflow alike.

A name and a config give a ModelSpec, which is plain data. Built, it is a Recipe, whose kernels hold
their word space. Fitted to texts, that is a Model, which predicts and is stored.
"""
