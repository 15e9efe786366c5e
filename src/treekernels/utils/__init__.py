"""Errors, atomic files, the store, threads, progress bars, compilation and downloads."""
