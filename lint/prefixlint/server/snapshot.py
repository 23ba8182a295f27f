"""One check of the open documents, with the text that its findings refer to."""

import os
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from lsprotocol import types
from pygls.uris import from_fs_path
from pygls.workspace import PositionCodec

from prefixlint.api import Finding, Span, UsageError, check
from prefixlint.source.text import is_notebook
from prefixlint.workspace.paths import absolute
from prefixlint.workspace.texts import Texts

# The protocol's line ends, and Python's. `str.splitlines` knows more, such as U+2028 and the form feed.
LINE_END = re.compile(r"\r\n?|\n")
_BOM = "\ufeff"


class Document(NamedTuple):
    uri: str
    text: str
    version: int | None


class Snapshot:
    """Documents are keyed by absolute path; the paths in findings start at `cwd`."""

    def __init__(self, documents: Mapping[str, Document], cwd: str, codec: PositionCodec) -> None:
        self.documents = documents
        self.cwd = cwd
        self.findings: list[Finding] = []
        self.problems: list[str] = []
        self._codec = codec
        self._saved = Texts(cwd, {})
        self._lines: dict[str, list[str]] = {}
        if documents:
            self._check(sorted(documents))

    def _check(self, paths: Sequence[str]) -> None:
        # The engine keeps its results only from a run on saved files, and later checks start from those.
        buffers = {path: document.text for path, document in self.documents.items() if not self._is_saved(path)}
        try:
            # One process: it keeps its syntax trees from one edit to the next.
            report = check(paths, buffers=buffers, cwd=self.cwd, jobs=1)
        except UsageError as error:
            if len(paths) == 1:
                self.problems.append(str(error))
                return
            for path in paths:  # one project's wrong settings must not silence another
                self._check([path])
            return
        known = set(self.findings)
        self.findings += (finding for finding in report.findings if finding not in known)
        self.problems += report.failures

    def _is_saved(self, path: str) -> bool:
        shown, saved = ("\n".join(lines).removesuffix("\n") for lines in (self.lines(path), self._saved[path].lines))
        return shown == saved and os.path.isfile(path)

    def document(self, path: str) -> Document | None:
        return self.documents.get(absolute(path, self.cwd))

    def uri(self, path: str) -> str:
        # The client's own spelling, since some compare URIs as text.
        document = self.document(path)
        return document.uri if document else from_fs_path(os.path.normpath(absolute(path, self.cwd))) or path

    def lines(self, path: str) -> list[str]:
        if path not in self._lines:
            document = self.document(path)
            self._lines[path] = (
                LINE_END.split(document.text.removeprefix(_BOM)) if document else self._saved[path].lines
            )
        return self._lines[path]

    def position(self, path: str, line: int, column: int) -> types.Position:
        """Convert from characters counted from 1 to the client's units counted from 0."""
        lines, document = self.lines(path), self.document(path)
        if not 0 < line <= len(lines):
            return self.position(path, len(lines), len(lines[-1]) + 1) if lines else types.Position(0, 0)
        mark = _BOM if line == 1 and document and document.text.startswith(_BOM) else ""
        return types.Position(line - 1, self._codec.client_num_units(mark + lines[line - 1][: column - 1]))

    def location(self, span: Span) -> types.Location:
        path, line, column, end_line, end_column = span
        if is_notebook(path):
            line = column = end_line = end_column = 1
        start, end = self.position(path, line, column), self.position(path, end_line, end_column)
        return types.Location(self.uri(path), types.Range(start, end))

    def cell_label(self, span: Span) -> str:
        """A place in a notebook has no range in the file, so it is given in words."""
        cell, line = self._saved[span.path].locate(span.line) if is_notebook(span.path) else (None, 0)
        return f"Cell {cell}, line {line}: " if cell else ""
