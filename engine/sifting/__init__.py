"""Runs all the learners once more, on the responses without the fields that are noise."""
