"""The library's pair kernels, which compare one pair of texts with another."""
