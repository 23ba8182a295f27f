"""Source that is newer than the running Python, read with LibCST and handed to `ast` in an older form.

LibCST is slow, needs about 2 kB for each byte of source and overflows the stack on deep code. So it never sees a file:
only one short string or statement at a time, and only those that `ast` refuses. What it finds is overwritten in place,
byte for byte, so that every line and column stays true.
"""

import ast
import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import groupby

from prefixlint.source.fields import mark_placed, shift
from prefixlint.source.lexer import Token, tokens
from prefixlint.source.unreadable import Unreadable

MOST_TOKENS_IN_A_PIECE = 2_000
MOST_PIECES = 5_000

# Searched in a statement's tokens, with one space between them.
_MAY_BE_NEWER = re.compile(r"\btype \w+ [\[=]|^(async )?(def|class) \w+ \[|^except\b|[\[,:] \*(?! \*)")
# What a clause needs before and after it to be a whole statement.
_BEFORE = {"elif": "if 0: 0\n", "else": "if 0: 0\n", "except": "try: 0\n", "finally": "try: 0\n", "case": "match 0:\n "}
_AFTER = {"@": "\ndef f(): 0", "try": "\nfinally: 0"}

Edit = tuple[int, int, str]


def parse_newer(text: str, refusal: SyntaxError) -> ast.Module:
    """Parse text that `ast.parse` refused. If it is simply wrong, raise `SyntaxError` for the place that is."""
    return _Reader(text, [MOST_PIECES]).tree(refusal)


class _Reader:
    def __init__(self, text: str, pieces_left: list[int]) -> None:
        self.text = text
        self.pieces_left = pieces_left  # shared with the readers of its f-strings' fields
        self.line_starts = [0, *(newline.end() for newline in re.finditer("\n", text))]
        self.strings: dict[tuple[int, int], ast.JoinedStr] = {}

    def tree(self, refusal: SyntaxError) -> ast.Module:
        self.text = _overwritten(self.text, list(self._hidden_strings()))
        self.line_starts = [0, *(newline.end() for newline in re.finditer("\n", self.text))]
        edits = list(self._older_statements())
        if not (edits or self.strings):
            raise refusal
        tree = ast.parse(_overwritten(self.text, edits))
        for parent in list(ast.walk(tree)) if self.strings else ():
            for name, child in ast.iter_fields(parent):
                restored = list(map(self._restored, child)) if isinstance(child, list) else self._restored(child)
                setattr(parent, name, restored)
        return tree

    def _restored(self, node: object) -> object:
        return self.strings.get((node.lineno, node.col_offset), node) if isinstance(node, ast.List) else node

    def _hidden_strings(self) -> Iterator[Edit]:
        """Build the node of each newer f-string or t-string, and put an empty list in its place meanwhile."""
        for is_string, group in groupby(tokens(self.text), lambda token: token.kind in ("string", "formatted")):
            run = list(group) if is_string else []
            if not any(token.kind == "formatted" for token in run):
                continue
            start, end = run[0].start, run[-1].end
            if _parses(f"({self.text[start:end]})"):
                continue
            try:
                node = self._joined(run)
            except SyntaxError:
                return
            self.strings[node.lineno, node.col_offset] = node
            yield start, end, "[" + _blank(self.text[start:end])[1:-1] + "]"

    def _joined(self, run: list[Token]) -> ast.JoinedStr:
        values: list[ast.expr] = []
        for token in run:
            source = self.text[token.start : token.end]
            if token.kind == "formatted":
                self._admit(token.start, token.weight)
                from prefixlint.source.newer_strings import parts_of

                values += parts_of(source, token.start, self._expression)
            elif isinstance(text := ast.literal_eval(source), str):
                values.append(ast.Constant(text))
            else:
                raise SyntaxError("bytes beside an f-string")
        line, column = self._position(run[0].start)
        end_line, end_column = self._position(run[-1].end)
        whole = ast.JoinedStr(values, lineno=line, col_offset=column, end_lineno=end_line, end_col_offset=end_column)
        return _finished(whole)

    def _expression(self, source: str, brace: int) -> ast.expr:
        try:
            tree = ast.parse(f"({source})")
        except SyntaxError as refusal:
            tree = _Reader(f"({source})", self.pieces_left).tree(refusal)
        shift(tree, *self._position(brace))
        statement = tree.body[0]
        assert isinstance(statement, ast.Expr)
        return statement.value

    def _older_statements(self) -> Iterator[Edit]:
        for is_newline, group in groupby(tokens(self.text), lambda token: token.kind == "newline"):
            line = list(group)
            start, source = line[0].start, self.text[line[0].start : line[-1].end]
            words = " ".join(self.text[token.start : token.end] for token in line if token.kind == "other")
            if is_newline or not _MAY_BE_NEWER.search(words):
                continue
            before, after = _surroundings(self.text[start : line[0].end], source)
            if _parses(before + source + after):
                continue
            self._admit(start, sum(token.weight for token in line))
            from prefixlint.source.newer_statements import newer_parts

            try:
                parts = newer_parts(before + source + after)
            except SyntaxError:
                return
            for first, last, older in parts:
                first, last = first + start - len(before), last + start - len(before)
                blank = _blank(self.text[first:last])
                # Type parameters may span lines, and their brackets are going.
                yield first, last, older + blank[len(older) :].replace("\n", "\\\n")

    def _admit(self, start: int, weight: int) -> None:
        self.pieces_left[0] -= 1
        if weight > MOST_TOKENS_IN_A_PIECE:
            reason = f"invalid syntax for this Python, in a statement of over {MOST_TOKENS_IN_A_PIECE:,} tokens"
            raise Unreadable(reason, self._position(start)[0])
        if self.pieces_left[0] < 0:
            reason = f"over {MOST_PIECES:,} statements need a newer Python than the one that runs prefixlint"
            raise Unreadable(reason, self._position(start)[0])

    def _position(self, offset: int) -> tuple[int, int]:
        line = bisect_right(self.line_starts, offset)
        return line, len(self.text[self.line_starts[line - 1] : offset].encode())


def _finished(string: ast.JoinedStr) -> ast.JoinedStr:
    """Join neighbouring texts as Python does, and give a position to the parts that have none."""
    values: list[ast.expr] = []
    for is_text, group in groupby(string.values, lambda value: isinstance(value, ast.Constant)):
        if not is_text:
            values += group
        elif text := "".join(ast.literal_eval(value) for value in group):
            values.append(ast.copy_location(ast.Constant(text), string))
    for field in values:
        if isinstance(field, ast.FormattedValue):
            ast.copy_location(field, field.value)
            if isinstance(field.format_spec, ast.JoinedStr):
                _finished(ast.copy_location(field.format_spec, field))
    string.values = values
    mark_placed(string)
    return string


def _surroundings(first_word: str, source: str) -> tuple[str, str]:
    is_header = source.endswith(":")
    is_a_name = first_word == "case" and (":" not in source or re.match(r"case\s*[=.:,]", source))
    before = "" if is_a_name else _BEFORE.get(first_word, "")
    body = "" if not is_header else "\n case 0: 0" if first_word == "match" else " 0"
    return before, body + _AFTER.get(first_word, "") + "\n"


def _parses(source: str) -> bool:
    try:
        ast.parse(source)
    except SyntaxError:
        return False
    return True


def _blank(source: str) -> str:
    return "\n".join(" " * len(line.encode()) for line in source.split("\n"))


def _overwritten(text: str, edits: list[Edit]) -> str:
    pieces: list[str] = []
    position = 0
    for start, end, replacement in sorted(edits):
        pieces += text[position:start], replacement
        position = end
    return "".join(pieces) + text[position:]
