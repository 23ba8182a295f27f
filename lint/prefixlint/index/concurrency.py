"""A list that tasks add to as each one finishes has no stable order."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator

from prefixlint.flow.build import flow_of
from prefixlint.flow.graph import Changed
from prefixlint.index.cells import FINISH, CallSite, Hop, Path, expression_at, wants_order
from prefixlint.source.module import Scope, last_name


def finishing_hops(
    writer: Scope, change: Changed, path: Path, callers: Callable[[Scope], list[CallSite]]
) -> Iterator[Hop]:
    """Yield the `gather` that runs a coroutine, if that waits for something and then adds to a collection."""
    is_added = (
        last_name(change.node) in ("append", "extend", "update") if change.how == "method" else change.how == "set"
    )
    if not isinstance(writer.node, ast.AsyncFunctionDef) or not wants_order(path) or not is_added:
        return
    line = flow_of(writer).statement_at(change.time).node.end_lineno or 0
    if not any(isinstance(node, ast.Await) and node.lineno <= line for node in writer.nodes):
        return
    for site in callers(writer):
        ancestors = site.occurrence.ancestors
        gather = next((node for node in ancestors if isinstance(node, ast.Call) and last_name(node) == "gather"), None)
        is_awaited = isinstance(site.occurrence.parent, ast.Await)
        if gather and not is_awaited:
            yield Hop(expression_at(site.occurrence, gather), (FINISH,), "list", (writer, change.node))
