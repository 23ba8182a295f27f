"""Symbolic values, and the operations on them. Nothing here knows Python syntax or any provider."""
