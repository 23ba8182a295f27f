"""Finds the Python code that makes an LLM prompt miss its provider's cache."""

from typing import TYPE_CHECKING

from prefixlint.version import __version__

if TYPE_CHECKING:
    from prefixlint.api import Finding, Report, Span, TraceStep, UsageError, check

__all__ = ["Finding", "Report", "Span", "TraceStep", "UsageError", "__version__", "check"]

if not TYPE_CHECKING:

    def __getattr__(name):
        # Loaded on first use, so that `prefixlint --help` and `prefixlint.testing` do not pay for the engine.
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from prefixlint import api

        return getattr(api, name)
