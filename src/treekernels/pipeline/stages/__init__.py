"""One function for each rule. Each reads files, calls the library and writes `output`."""
