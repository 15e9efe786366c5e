"""Ways to compare a task's texts, with tree kernels or without, for any of its rows."""
