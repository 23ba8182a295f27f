"""What builtins and well-known libraries do to values."""
