"""Logs: reading what others recorded, and writing our own."""
