"""Edits that remove findings and change no other byte."""
