"""Word spaces: corpus -> counts -> PPMI -> SVD -> unit vectors."""
