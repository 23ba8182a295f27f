"""The expressions that may cut or edit a history on its way to a request."""

from __future__ import annotations

import ast
import functools
from typing import Literal, NamedTuple

from prefixlint.index.cells import Cell, Expression, Result
from prefixlint.source.module import Scope


class HistoryChange(NamedTuple):
    kind: Literal["window", "editor"]
    """window: the end of a list. editor: a function that picks a list's older items."""
    form: str
    at: Expression


def history_change_at(cell: Cell) -> HistoryChange | None:
    if isinstance(cell, Result) and (older := takes_the_older(cell.scope)):
        return HistoryChange("editor", "", Expression(cell.scope, older, 0))
    if isinstance(cell, Expression) and isinstance(cell.node, ast.Subscript) and _keeps_the_end(cell.node.slice):
        return HistoryChange("window", "", cell)
    return None


def _keeps_the_end(index: ast.expr) -> bool:
    is_slice = isinstance(index, ast.Slice) and index.lower is not None and index.upper is None
    return is_slice and not isinstance(getattr(index, "lower", None), ast.Constant)


@functools.lru_cache(maxsize=1024)
def takes_the_older(function: Scope) -> ast.expr | None:
    """Return where a function sets the newest few items of a list apart from the older ones."""
    for node in function.nodes:
        if isinstance(node, ast.Subscript) and _counts_from_the_end(getattr(node.slice, "upper", None)):
            return node
        if isinstance(node, ast.Compare) and isinstance(node.ops[0], (ast.Lt, ast.LtE, ast.Gt, ast.GtE)):
            bound = node.comparators[0]
            if isinstance(bound, ast.BinOp) and _counts_from_the_end(bound):
                return node
    return None


def _counts_from_the_end(bound: ast.expr | None) -> bool:
    match bound:
        case ast.UnaryOp(op=ast.USub(), operand=count) | ast.BinOp(ast.Call(ast.Name("len")), ast.Sub(), count):
            return getattr(count, "value", None) not in (0, 1)
    return False
