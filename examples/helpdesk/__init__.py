"""The support agent of a bicycle shop."""
