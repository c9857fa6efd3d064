"""A model as text, JSON, DOT or a page."""
