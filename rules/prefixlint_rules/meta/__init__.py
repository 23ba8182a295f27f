"""PFX0: the run itself."""
