"""Codes, alphabets and labels."""
