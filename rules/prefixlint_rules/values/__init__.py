"""PFX1: values that change inside the prefix."""
