"""The fix that moves the varying tail of a marked block into a block of its own, behind the marker."""

import ast
import re
from collections.abc import Iterator
from typing import NamedTuple, cast

from prefixlint.findings import Fix
from prefixlint.fixes.code import Code, Edit, Plan, named_values
from prefixlint.fixes.elsewhere import Elsewhere, Mention
from prefixlint.fixes.items import add_item, is_editable
from prefixlint.fixes.kinds import Kinds
from prefixlint.fixes.markers import MARKER
from prefixlint.fixes.onward import next_places
from prefixlint.fixes.variables import Function
from prefixlint.source.lexer import Token, tokens
from prefixlint.source.module import last_name
from prefixlint.source.parse import parse
from prefixlint.source.text import Unreadable

_OPENING = re.compile(r"""(?P<prefix>\w+)(?P<quote>"{3}|'{3}|"|')""")
_LABEL_WIDTH = 80


class _Cut(NamedTuple):
    head: str
    tail: str


def split_block(fix: Fix, code: Code, elsewhere: Elsewhere) -> Plan | None:
    block, varying = code.node_at(fix.spans[0]), code.node_at(fix.spans[1])
    if not isinstance(block, ast.Dict) or varying is None or not isinstance(blocks := code.parents[block], ast.List):
        return None
    values = named_values(block)
    text, kind = values.get("text"), values.get("type")
    if text is None or kind is None or not code.holds(text, varying) or not is_editable(blocks):
        return None
    is_joined = isinstance(text, ast.JoinedStr) or (isinstance(text, ast.BinOp) and isinstance(text.op, ast.Add))
    if not is_joined or MARKER in code.text[code.end(block) : code.end(blocks)]:
        return None
    cuts = _cuts(code.source(text), code.start(varying) - code.start(text))
    cut = next((cut for cut in cuts if _is_sound(cut, text, code)), None)
    if cut is None or _is_taken_apart(blocks, code, elsewhere):
        return None
    q = "'" if code.source(kind).startswith("'") else '"'
    new_block = f"{{{q}type{q}: {code.source(kind)}, {q}text{q}: {cut.tail}}}"
    head = Edit(code.start(text), code.end(text), cut.head)
    return Plan(lambda: [head, *add_item(code, blocks, new_block, after=block)])


def _is_taken_apart(blocks: ast.List, code: Code, elsewhere: Elsewhere) -> bool:
    """Code that reads the blocks may count on how many there are, or on a marker in each."""
    pending = [Mention(code, blocks)]
    for other, node in pending:
        parent = other.parents[node]
        onward = [Mention(other, parent)] if isinstance(parent, ast.BinOp) else next_places(other, node, elsewhere)
        if onward is not None:
            pending += (place for place in onward if place.node not in {seen.node for seen in pending})
        elif isinstance(parent, ast.keyword):
            if parent.arg not in ("system", "content") or _is_defined_here(other.parents[parent], other):
                return True
        elif not (isinstance(parent, ast.Dict) or (isinstance(parent, ast.Attribute) and parent.attr == "append")):
            return True
    return False


def _is_defined_here(call: ast.AST, code: Code) -> bool:
    is_plain = isinstance(call, ast.Call) and isinstance(call.func, ast.Name)
    return is_plain and any(isinstance(each, Function) for each in code.mentions(last_name(call)))


def _cuts(source: str, varying: int) -> Iterator[_Cut]:
    """Yield ways to cut an expression in two ahead of an offset, best first: a value's label should go with it."""
    ahead = [token for token in _outermost(source) if token.start <= varying]
    last = ahead[-1]
    in_string = last.kind == "formatted" and varying < last.end
    if in_string:
        yield from _cuts_in_string(source, last, varying, r"\\n|\n")
    gaps = list(_gaps(source, ahead))
    if len(gaps) > 1 and not in_string:
        label = source[gaps[-2][1] : gaps[-1][0]]
        if label[0] in "\"'" and len(label) < _LABEL_WIDTH:
            gaps.pop()
    if gaps and "#" not in source[slice(*gaps[-1])]:
        yield _Cut(source[: gaps[-1][0]], source[gaps[-1][1] :])
    if in_string:
        yield from _cuts_in_string(source, last, varying, r"[.!?] ")
        yield from _cuts_in_string(source, last, varying, r"\Z")


def _outermost(source: str) -> Iterator[Token]:
    depth = 0
    for token in tokens(source):
        text = source[token.start : token.end]
        depth -= text in ")]}"
        if depth == 0 and token.kind != "newline":
            yield token
        depth += text in "([{"


def _gaps(source: str, run: list[Token]) -> Iterator[tuple[int, int]]:
    """Yield the stretches that join two texts: a plus sign, or the space between two literals."""
    for index in range(1, len(run)):
        before, token = run[index - 1], run[index]
        if before.kind != "other" and token.kind != "other":
            yield before.end, token.start
        elif source[before.start : before.end] == "+" and index > 1:
            yield run[index - 2].end, token.start


def _cuts_in_string(source: str, string: Token, varying: int, boundary: str) -> Iterator[_Cut]:
    opening = _OPENING.match(source, string.start)
    assert opening
    brace = source.rindex("{", string.start, varying)
    since = max(opening.end(), source.rfind("}", string.start, brace) + 1)
    # The second alternative steps over other escapes, so that `\\n` is not taken for a new line.
    found = re.compile(rf"({boundary})|\\[\s\S]").finditer(source, since, brace)
    for cut in [match.end() for match in found if match[1] is not None][-1:]:
        body = source[opening.end() : cut]
        prefix = opening["prefix"] if "{" in body or "}" in body else opening["prefix"].strip("fF")
        if body.replace("\\n", "").strip():
            head = source[: string.start] + prefix + opening["quote"] + body + opening["quote"]
            yield _Cut(head, opening[0] + source[cut:])


def _is_sound(cut: _Cut, whole: ast.expr, code: Code) -> bool:
    """The halves must add up to the whole, and the API refuses a blank block."""
    try:
        head, tail = (_pieces(cast(ast.Expr, parse(f"({half})").body[0]).value) for half in cut)
    except Unreadable:
        return False
    pieces = _pieces(whole)
    if _spelt(head) + _spelt(tail) != _spelt(pieces):
        return False
    values = [piece for piece in pieces if not isinstance(piece, ast.Constant)]
    moved = values[sum(not isinstance(piece, ast.Constant) for piece in head) :]
    moved += (piece for piece in tail if isinstance(piece, ast.Constant))
    has_head = any(not isinstance(piece, ast.Constant) or str(piece.value).strip() for piece in head)
    return has_head and any(map(Kinds(code).is_never_blank, moved))


def _pieces(text: ast.expr) -> list[ast.expr]:
    match text:
        case ast.BinOp(left=left, op=ast.Add(), right=right):
            return _pieces(left) + _pieces(right)
        case ast.JoinedStr(values=values):
            return values
    return [text]


def _spelt(pieces: list[ast.expr]) -> str:
    return "".join(str(piece.value) if isinstance(piece, ast.Constant) else ast.dump(piece) for piece in pieces)
