"""Facts about each file, linked: the one answer to who calls, overrides and writes, and where a value comes from."""
