"""Rules that compare a request with its earlier version."""
