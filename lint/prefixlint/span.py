"""A place in a file."""

from typing import NamedTuple


class Span(NamedTuple):
    """Lines and columns start at 1 and count characters; the end column is just past the last one."""

    path: str
    line: int
    column: int
    end_line: int
    end_column: int

    def first_word(self) -> "Span":
        """Return the `for` of a loop, which stands for all of it in a trace."""
        return self._replace(end_line=self.line, end_column=self.column + 3)

    def contains(self, other: "Span") -> bool:
        return (
            self.path == other.path
            and (self.line, self.column) <= (other.line, other.column)
            and (other.end_line, other.end_column) <= (self.end_line, self.end_column)
        )
