"""A span as users find it: in a notebook, by cell and line."""

from typing import Any, NamedTuple

from prefixlint.output.terminal import printable
from prefixlint.span import Span
from prefixlint.workspace.texts import Texts


class Place(NamedTuple):
    path: str
    cell: int | None
    line: int
    column: int
    end_line: int
    end_column: int

    @classmethod
    def of(cls, span: Span, texts: Texts) -> "Place":
        cell, line = texts[span.path].locate(span.line) if span.path.endswith(".ipynb") else (None, span.line)
        return cls(span.path, cell, line, span.column, line + span.end_line - span.line, span.end_column)

    @property
    def to_line(self) -> str:
        return f"{printable(self.path)}:{f'cell {self.cell}:' if self.cell else ''}{self.line}"

    @property
    def to_column(self) -> str:
        return f"{self.to_line}:{self.column}"

    def as_json(self) -> dict[str, Any]:
        return self._asdict()

    def in_file(self) -> "Place":
        """For formats that know only lines of files, where a cell's line would point into the notebook's JSON."""
        return Place(self.path, None, 1, 1, 1, 1) if self.cell else self

    def prefixed(self, message: str) -> str:
        """Say in a message what `in_file` leaves out."""
        return f"Cell {self.cell}, line {self.line}: {message}" if self.cell else message
