"""Explore a black box, and get a small model that a person can read."""
