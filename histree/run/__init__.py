"""A run: the session that decides, with no I/O, and the drivers that move its requests and answers."""
