"""Saved models and bundles: their format, the checks on opening, and the migrations."""
