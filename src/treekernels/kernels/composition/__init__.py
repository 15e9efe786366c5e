"""Composing words' vectors: CSPTK's operators, and the linear models."""
