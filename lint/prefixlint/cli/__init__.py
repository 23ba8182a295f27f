"""The command line."""

from prefixlint.cli.entry import main

__all__ = ["main"]
