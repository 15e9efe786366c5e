"""scikit-learn's interface to the models."""
