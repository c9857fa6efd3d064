"""The state machine: the search for it, and its use in prediction."""
