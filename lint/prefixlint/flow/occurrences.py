"""Going from a match in a file's text to the expressions of the statement there."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator
from re import Pattern
from typing import NamedTuple

from prefixlint.flow.build import flow_of
from prefixlint.flow.graph import Statement
from prefixlint.source.module import Module, Scope, matching_lines


class Occurrence(NamedTuple):
    scope: Scope
    statement: Statement
    ancestors: tuple[ast.AST, ...]
    """From the statement down to the node's parent."""
    node: ast.AST


def occurrences_matching(module: Module, pattern: Pattern[str]) -> Iterator[Occurrence]:
    return occurrences_on(module, matching_lines(module.text, pattern))


def occurrences_on(module: Module, lines: Iterable[int]) -> Iterator[Occurrence]:
    """Yield each statement on these lines, and the calls, displays and operations in it."""
    seen: set[ast.stmt] = set()
    for line in lines:
        if module.lines[line - 1].lstrip().startswith(("#", "import ", "from ")):
            continue
        scope = module.scope_at(line)
        if scope.parent and line <= scope.span.line and scope.span.end_line > scope.span.line:
            # A function's first line and its decorators belong to the code around it.
            line, scope = scope.span.line, scope.parent
        for statement in flow_of(scope).statements_on(line):
            if statement.node not in seen and line <= (statement.node.end_lineno or 0):
                seen.add(statement.node)
                yield from occurrences_in(scope, statement)


def occurrences_in(scope: Scope, statement: Statement) -> Iterator[Occurrence]:
    pending: list[tuple[tuple[ast.AST, ...], ast.AST]] = [((), statement.node)]
    while pending:
        ancestors, node = pending.pop()
        if not ancestors or isinstance(node, _OF_INTEREST):
            yield Occurrence(scope, statement, ancestors, node)
        # A long chain of operators would make every path as long as itself.
        path = ancestors if isinstance(node, ast.BinOp) and len(ancestors) > _DEEPEST_PATH else (*ancestors, node)
        for child in reversed(list(ast.iter_child_nodes(node))):
            is_attribute = isinstance(node, ast.ClassDef) and isinstance(child, (ast.Assign, ast.AnnAssign))
            if is_attribute or not isinstance(child, _SKIPPED):
                pending.append((path, child))


_DEEPEST_PATH = 50
_OF_INTEREST = (ast.Call, ast.Dict, ast.Tuple, ast.Attribute, ast.Subscript)
_SKIPPED = (ast.stmt, ast.Name, ast.Constant, ast.expr_context, ast.excepthandler, ast.match_case, ast.operator)
