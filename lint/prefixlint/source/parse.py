"""From Python text to a syntax tree."""

import ast
import warnings

from prefixlint.source.fields import place_fields
from prefixlint.source.unreadable import Unreadable

__all__ = ["parse", "place_fields"]


def parse(text: str) -> ast.Module:
    if "\0" in text:
        raise Unreadable("the file holds a null byte", text.count("\n", 0, text.index("\0")) + 1)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return _parse_any_grammar(text)
    except SyntaxError as error:
        raise Unreadable(error.msg, max(error.lineno or 1, 1), max(error.offset or 1, 1)) from None
    except (RecursionError, MemoryError):
        raise Unreadable("the code is nested too deeply for Python's parser") from None
    except ValueError as error:
        raise Unreadable(str(error)) from None


def _parse_any_grammar(text: str) -> ast.Module:
    try:
        return ast.parse(text)
    except SyntaxError:
        from prefixlint.source.newer_grammar import parse_newer

    return parse_newer(text)
