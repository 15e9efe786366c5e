"""Distributed trees: vectors whose dot products estimate a tree kernel."""
