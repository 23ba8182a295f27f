"""Adding to and removing from a call, dict or list in its own style. LibCST knows the commas that `ast` forgets."""

import ast
import re
from itertools import islice
from typing import NamedTuple

from prefixlint.fixes.code import Code, Edit

Container = ast.Call | ast.Dict | ast.List

# LibCST recurses without a limit, in native code too.
_MOST_NODES = 4_000
_DEEPEST = 60
_REST_OF_LINE = re.compile(r"[ \t]*(#.*)?(?=\n)")


class _Item(NamedTuple):
    start: int
    end: int
    comma_end: int | None


def is_editable(container: Container) -> bool:
    level: list[ast.AST] = [container]
    for _ in range(_DEEPEST):
        level = [child for node in level for child in ast.iter_child_nodes(node)]
    return not level and next(islice(ast.walk(container), _MOST_NODES, None), None) is None


def add_item(code: Code, container: Container, text: str, after: ast.expr | None = None) -> list[Edit]:
    """Add an item at the end, or behind the one that holds `after`; on a line of its own if that one is."""
    items = _items(code, container)
    item = items[_index(code, items, after) if after else -1]
    indent = _line_before(code, item.start)
    rest = _REST_OF_LINE.match(code.text, item.comma_end or item.end)
    if indent.strip() or not rest:
        return [Edit(item.end, item.end, f", {text}")]
    if item.comma_end:
        return [Edit(rest.end(), rest.end(), f"\n{indent}{text},")]
    return [Edit(item.end, rest.end(), f",{rest[0]}\n{indent}{text}")]


def remove_item(code: Code, container: Container, value: ast.expr) -> list[Edit]:
    """Remove the item that holds `value`, and its comma. The comments around it stay."""
    items = _items(code, container)
    index = _index(code, items, value)
    item = items[index]
    end = item.comma_end or item.end
    indent, rest = _line_before(code, item.start), _REST_OF_LINE.match(code.text, end)
    if not indent.strip() and rest and not rest[1]:
        return [Edit(item.start - len(indent) - 1, rest.end(), "")]
    if index and indent.strip():
        return [Edit(items[index - 1].end, item.end, "")]
    while code.text[end] in " \t":
        end += 1
    return [Edit(item.start, end, "")]


def _index(code: Code, items: list[_Item], node: ast.expr) -> int:
    return next(index for index, item in enumerate(items) if code.end(node) <= item.end)


def _line_before(code: Code, offset: int) -> str:
    return code.text[code.text.rfind("\n", 0, offset) + 1 : offset]


def _items(code: Code, container: Container) -> list[_Item]:
    import libcst as cst
    from libcst.metadata import MetadataWrapper, PositionProvider

    try:
        module = cst.parse_module(f"({code.source(container)})")
    except (cst.ParserSyntaxError, cst.CSTValidationError) as error:
        raise SyntaxError(str(error)) from None
    positions = MetadataWrapper(module, unsafe_skip_copy=True).resolve(PositionProvider)

    def offsets(node: cst.CSTNode) -> list[int]:
        line_starts = code.line_starts[container.lineno - 1 : container.end_lineno]
        line_starts[0] = code.start(container) - 1
        return [line_starts[point.line - 1] + point.column for point in (positions[node].start, positions[node].end)]

    statement = cst.ensure_type(module.body[0], cst.SimpleStatementLine).body[0]
    whole = cst.ensure_type(statement, cst.Expr).value
    assert isinstance(whole, cst.Call | cst.Dict | cst.List)
    items = []
    for element in whole.args if isinstance(whole, cst.Call) else whole.elements:
        start, end = offsets(element)
        items.append(_Item(start, end, offsets(element.comma)[1] if isinstance(element.comma, cst.Comma) else None))
    return items
