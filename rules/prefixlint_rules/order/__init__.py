"""PFX2: text whose order is not fixed."""
