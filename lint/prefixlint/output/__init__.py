"""Findings and layouts as text, for people and for machines. Nothing here reads settings or decides what is shown."""
