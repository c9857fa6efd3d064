"""In-memory worlds: the built-in ones, and those read from files, Gymnasium and the user's own code."""
