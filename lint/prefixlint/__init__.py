"""Finds the Python code that makes an LLM prompt miss its provider's cache."""
