"""From a difference between two requests to the line of source that causes it.

    literals (one file) -> linking (the project) -> slots -> fits -> finder

A slot is a place where a value goes into text, with the fixed text on each side of it.
"""
