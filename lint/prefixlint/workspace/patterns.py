"""Patterns in the syntax of .gitignore, which the settings use too."""

import contextlib
import re
from collections.abc import Iterable
from fnmatch import fnmatchcase

from prefixlint.workspace.paths import below

_NOT_LITERAL = re.compile(r"\[.*\]|\\.|[*?/\s!]")


class Patterns:
    """Patterns that start at `folder`.

    A typical .gitignore has over a hundred lines, of which a handful bear on any source file. So a line is
    compiled only once some path holds its longest literal run and fits its end. Most runs never import pathspec.
    """

    def __init__(self, folder: str, lines: Iterable[str]) -> None:
        self._folder = folder
        kept = [_comparable(line) for line in lines if line.strip() and not line.startswith("#")]
        # The last line that matches decides.
        self._lines = [(max(_NOT_LITERAL.split(line), key=len), line) for line in reversed(kept)]
        self._compiled: dict[str, re.Pattern[str] | None] = {}

    def __bool__(self) -> bool:
        return bool(self._lines)

    def covers(self, path: str, *, is_folder: bool = False) -> bool:
        """Say whether an absolute path, or a folder that holds it, is matched."""
        inner = _comparable(below(path, self._folder) or "")
        if not inner or not any(literal in inner for literal, _ in self._lines):
            return False
        return bool(self.verdict(path, is_folder=is_folder)) or self.covers(path.rpartition("/")[0], is_folder=True)

    def verdict(self, path: str, *, is_folder: bool = False) -> bool | None:
        """Say if a path itself is matched (True), taken back by a `!` line (False) or not mentioned (None)."""
        inner = _comparable(below(path, self._folder) or "")
        if not inner:
            return None
        for line in [line for literal, line in self._lines if literal in inner]:
            if self._matches(line, inner, is_folder):
                return not line.startswith("!")
        return None

    def _matches(self, line: str, inner: str, is_folder: bool) -> bool:
        if line.rstrip().endswith("/"):
            return is_folder and self._matches(line.rstrip()[:-1], inner, is_folder)
        if not _may_match(line, inner.rpartition("/")[2]):
            return False
        if line not in self._compiled:
            self._compiled[line] = None
            # Git passes over a line that it cannot read. Settings are validated when they are loaded.
            with contextlib.suppress(ValueError):
                self._compiled[line] = compile_pattern(line)
        regex = self._compiled[line]
        match = regex.search(inner) if regex else None
        # pathspec fills a group where only a folder above matched. To git, `!folder` says nothing of its files.
        return match is not None and match.lastgroup is None


def _comparable(text: str) -> str:
    """macOS may store an accent apart from its letter, and in an ASCII locale a name arrives as escaped bytes."""
    if text.isascii():
        return text
    import unicodedata

    return unicodedata.normalize("NFC", text.encode(errors="surrogateescape").decode(errors="surrogateescape"))


def _may_match(line: str, name: str) -> bool:
    """Try a line's last part on a path's last part, unless it holds syntax that fnmatch reads otherwise than git."""
    last = line.removeprefix("!").rpartition("/")[2]
    return any(mark in line for mark in ("\\", "[^", "[:", " ", "\t")) or fnmatchcase(name, last)


def compile_pattern(line: str) -> re.Pattern[str] | None:
    """Raises ValueError for a line that is not a pattern."""
    from pathspec import GitIgnoreSpec

    try:
        patterns = GitIgnoreSpec.from_lines([line]).patterns
    except re.error as error:
        raise ValueError(str(error)) from error
    return next((getattr(pattern, "regex", None) for pattern in patterns), None)
