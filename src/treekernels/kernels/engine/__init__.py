"""The compiled engine: Equation 1 is in delta.py, and Algorithm 1 in similarity.py."""
