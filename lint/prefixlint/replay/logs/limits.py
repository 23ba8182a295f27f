"""The caps on a log. docs/log-formats.md states them."""

ROW_CHARACTERS = 64_000_000
"""One line of JSON Lines, one item of an array, or one whole object such as a HAR file."""
YAML_CHARACTERS = 32_000_000
NESTING = 100
