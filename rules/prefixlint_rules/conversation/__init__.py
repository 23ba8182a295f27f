"""PFX4: what changes from one request of a conversation to the next."""
