"""Reading users' data files as rows, and downloading the public data sets."""
