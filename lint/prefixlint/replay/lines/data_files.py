"""The strings in a YAML, JSON or TOML file of prompts."""

import contextlib
from collections.abc import Iterator

import tomli
import yaml

_DEEPEST = 100


def strings_in(path: str, text: str) -> Iterator[tuple[str, int, int]]:
    """Yield each string with the first and last line that it lies within, as far as the file can be read."""
    with contextlib.suppress(yaml.YAMLError, ValueError, RecursionError):
        yield from _toml(text) if path.endswith(".toml") else _yaml(text)


def _yaml(text: str) -> Iterator[tuple[str, int, int]]:
    depth = 0
    # Events build nothing, and unlike Python's parser of JSON they have positions.
    for event in yaml.parse(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader)):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if depth > _DEEPEST:
            return
        if isinstance(event, yaml.ScalarEvent) and event.start_mark and event.end_mark:
            yield event.value, event.start_mark.line + 1, event.end_mark.line + 1


def _toml(text: str) -> Iterator[tuple[str, int, int]]:
    pending: list[object] = [tomli.loads(text)]
    while pending:
        value = pending.pop()
        if isinstance(value, dict | list):
            pending += value.values() if isinstance(value, dict) else value
        # The parser gives no positions, so a string is placed by its first line, if that is written only once.
        elif isinstance(value, str) and text.count(opening := value.strip().partition("\n")[0]) == 1:
            first = text.count("\n", 0, text.index(opening)) + 1
            yield value, first, first + value.count("\n")
