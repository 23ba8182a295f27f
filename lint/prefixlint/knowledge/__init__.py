"""Facts about models, libraries and request shapes, kept as TOML tables."""
