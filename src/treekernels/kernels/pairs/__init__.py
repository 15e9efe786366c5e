"""Kernels between ordered pairs of texts. They compare how each pair's texts differ."""
