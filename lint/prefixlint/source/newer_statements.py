"""What must be overwritten in one statement for Python 3.10 to parse it."""

import re

import libcst as cst
from libcst.metadata import MetadataWrapper, PositionProvider


def newer_parts(statement: str) -> list[tuple[int, int, str]]:
    """Return the start and end of each newer construct, and the text (to be padded with spaces) that replaces it."""
    try:
        module = cst.parse_module(statement)
    except (cst.ParserSyntaxError, cst.CSTValidationError) as error:
        raise SyntaxError(str(error)) from None
    finder = _Finder(statement)
    MetadataWrapper(module, unsafe_skip_copy=True).visit(finder)
    return finder.parts


class _Finder(cst.CSTVisitor):
    METADATA_DEPENDENCIES = (PositionProvider,)

    def __init__(self, text: str) -> None:
        self.text = text
        self.line_starts = [0, *(newline.end() for newline in re.finditer("\n", text))]
        self.parts: list[tuple[int, int, str]] = []

    def on_visit(self, node: cst.CSTNode) -> bool:
        match node:
            case cst.TypeParameters():
                self.parts.append(
                    (self._start(node.lbracket), self.text.index("]", self._end(node.rbracket) - 1) + 1, "")
                )
                return False
            case cst.TypeAlias():
                # Spaces alone would indent the line, so an empty statement stands for the keyword.
                self._overwrite("type", self._start(node), "0;")
            case cst.ExceptStarHandler():
                self._overwrite("*", self._start(node))
            case cst.Index(star="*"):
                self._overwrite("*", self._start(node.value), backwards=True)
            case cst.Annotation(annotation=cst.StarredElement() as starred):
                self._overwrite("*", self._start(starred.value), backwards=True)
        if isinstance(node, cst.ExceptHandler | cst.ExceptStarHandler):
            self._join_bare_list(node.type)
        return True

    def _join_bare_list(self, types: cst.BaseExpression | None) -> None:
        """Turn `except A, B` into `except A| B`: parentheses would move the rest of the line."""
        if isinstance(types, cst.Tuple) and not types.lpar:
            for element in types.elements:
                if isinstance(element.comma, cst.Comma):
                    self._overwrite(",", self._start(element.comma), "" if element is types.elements[-1] else "|")

    def _overwrite(self, word: str, near: int, older: str = "", *, backwards: bool = False) -> None:
        start = self.text.rindex(word, 0, near) if backwards else self.text.index(word, near)
        self.parts.append((start, start + len(word), older))

    def _start(self, node: cst.CSTNode) -> int:
        start = self.get_metadata(PositionProvider, node).start
        return self.line_starts[start.line - 1] + start.column

    def _end(self, node: cst.CSTNode) -> int:
        end = self.get_metadata(PositionProvider, node).end
        return self.line_starts[end.line - 1] + end.column
