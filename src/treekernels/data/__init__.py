"""Getting inputs, and reading data sets."""
