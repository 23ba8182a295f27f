"""Keeping a unit's result across an edit to code that it never looked at."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

from prefixlint.engine.records import Result, rests_on
from prefixlint.index.facts import facts_of
from prefixlint.knowledge.tables import Tables
from prefixlint.requests.cues import Cues, uses_templates
from prefixlint.source.parse import parse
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
        if result["unreadable"] or not edited.isdisjoint(rests_on(result, "whole")):
            return None
        names, words = ({key_of(name) for name in rests_on(result, kind)} for kind in ("definition", "use"))
        for path in sorted(edited):
            revision = self._revision(path)
            if revision is None or any(_matters(piece, names, words) for piece in revision.changed):
                return None
            if path in rests_on(result, "sites") and not self._has_the_same_sites(revision):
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
    def _cues(self) -> Cues:
        return Cues(Tables(self._tables).shapes)

    def _has_the_same_sites(self, revision: Revision) -> bool:
        old, new = (facts_of(parse(text), text, self._cues).sites for text in (revision.old, revision.new))
        shifts = [revision.shift(line, line) if line else 0 for line in old]
        lines = [line + shift for line, shift in zip(old, shifts, strict=True) if shift is not None]
        gates = [(self._cues.shapes_in(text), uses_templates(text)) for text in (revision.old, revision.new)]
        return None not in shifts and lines == new and gates[0] == gates[1]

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


def _matters(piece: Piece, names: set[bytes], words: set[bytes]) -> bool:
    held = words_in(piece.text.encode(errors="replace"))
    if not held.isdisjoint(words):
        return True
    if piece.kind == "statement":
        is_read = not held.isdisjoint(names) or (bool(piece.owner) and key_of(piece.owner) in names)
        return is_read or not piece.text.isascii() or bool(_ENDS_OR_IMPORTS_ALL.search(piece.text))
    return piece.kind == "function" and key_of(piece.name) in names
