"""Predicts each field of the response from a few parents, however far back they lie."""
