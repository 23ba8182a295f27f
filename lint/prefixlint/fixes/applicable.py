"""Whether a fix that a rule proposes fits the code as it is written."""

import ast
from collections.abc import Callable

from prefixlint.findings import Fix, FixKind
from prefixlint.fixes.code import Code, Plan
from prefixlint.fixes.dates import date_only
from prefixlint.fixes.markers import move_marker, rename_key
from prefixlint.fixes.order import sort, sort_keys
from prefixlint.fixes.split import split_block
from prefixlint.source.text import is_notebook

_PLANNERS: dict[FixKind, Callable[[Fix, Code], Plan | None]] = {
    "sort": sort,
    "sort-keys": sort_keys,
    "rename-key": rename_key,
    "move-marker": move_marker,
    "date-only": date_only,
    "split-block": split_block,
}


def applicable(fix: Fix, tree: ast.Module, lines: list[str]) -> bool:
    """Say whether the fix can be made. `tree` and `lines` are those of the file of its first span."""
    return plan_for(fix, Code(tree, lines)) is not None


def plan_for(fix: Fix, code: Code) -> Plan | None:
    path = fix.spans[0].path
    if is_notebook(path) or any(span.path != path for span in fix.spans):
        return None
    return _PLANNERS[fix.kind](fix, code)
