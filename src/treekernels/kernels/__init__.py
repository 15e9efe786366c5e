"""Partial tree kernels. They know nothing of parsers, files or learners."""
