"""A module for each rule. Its `run` reads files, calls the library and writes `output`.

A rule runs again after an edit to anything that its module imports, so each imports little.
"""
