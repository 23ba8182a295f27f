"""Keeping a unit's result across an edit to code that it never looked at."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

from prefixlint.engine.records import Result
from prefixlint.knowledge.tables import Tables
from prefixlint.requests.triggers import Sighting, Triggers, usage_cues
from prefixlint.source.module import lines_at
from prefixlint.source.revision import Piece, Revision
from prefixlint.source.text import Unreadable, read_source
from prefixlint.source.words import key_of, words_in

# Either changes what the statements behind it mean.
_ENDS_OR_IMPORTS_ALL = re.compile(r"\braise\b|\bimport[\s\\]*\*")


class _Changed(Exception):
    """A place that a result names was edited."""


class Edits:
    def __init__(self, tables: Mapping[str, Any], versions: Callable[[str], tuple[bytes, bytes] | None]) -> None:
        self._tables = tables
        self._versions = versions
        self._revisions: dict[str, Revision | None] = {}

    def carried_over(self, result: Result, edited: set[str]) -> Result | None:
        """Return the result with its lines moved; None if the unit must be run again."""
        interests = result["interests"]
        if interests is None or not edited.isdisjoint(interests["whole"]):
            return None
        names, words = (set(interests[kind].encode().split()) for kind in ("names", "words"))
        for path in sorted(edited):
            revision = self._revision(path)
            if revision is None or any(_matters(p, names, words, interests["patterns"]) for p in revision.changed):
                return None
            if path in interests["surveyed"] and not self._has_the_same_sites(revision):
                return None
        try:
            moved: Result = self._moved(result, edited)
        except _Changed:
            return None
        return moved

    def _revision(self, path: str) -> Revision | None:
        if path not in self._revisions:
            versions = self._versions(path) if path.endswith(".py") else None
            try:
                self._revisions[path] = versions and Revision(*(read_source(path, data).text for data in versions))
            except Unreadable:
                self._revisions[path] = None
        return self._revisions[path]

    @cached_property
    def _triggers(self) -> Triggers:
        return Triggers(Tables(self._tables).shapes)

    def _sighting(self, text: str) -> Sighting:
        seen = self._triggers.sight(text, words_in(text.encode(errors="replace")))
        return seen._replace(offsets=list(lines_at(text, seen.offsets)))

    def _has_the_same_sites(self, revision: Revision) -> bool:
        if usage_cues(revision.old) != usage_cues(revision.new):
            return False
        old = self._sighting(revision.old)
        shifts = [revision.shift(line, line) for line in old.offsets]
        lines = [line + shift for line, shift in zip(old.offsets, shifts, strict=True) if shift is not None]
        return None not in shifts and old._replace(offsets=lines) == self._sighting(revision.new)

    def _moved(self, data: Any, edited: set[str]) -> Any:
        match data:
            case [str(path), int(line), int(column), int(end_line), int(end_column)] if path in edited:
                revision = self._revisions[path]
                shift = revision.shift(line, end_line) if revision else None
                if shift is None:
                    raise _Changed
                return [path, line + shift, column, end_line + shift, end_column]
            case list():
                return [self._moved(item, edited) for item in data]
            case dict():
                return {key: self._moved(item, edited) for key, item in data.items()}
        return data


def _matters(piece: Piece, names: set[bytes], words: set[bytes], patterns: list[str]) -> bool:
    held = words_in(piece.text.encode(errors="replace"))
    if not held.isdisjoint(words) or any(re.search(pattern, piece.text) for pattern in patterns):
        return True
    if piece.kind == "statement":
        is_read = not held.isdisjoint(names) or (bool(piece.owner) and key_of(piece.owner) in names)
        return is_read or not piece.text.isascii() or bool(_ENDS_OR_IMPORTS_ALL.search(piece.text))
    return piece.kind == "function" and key_of(piece.name) in names
