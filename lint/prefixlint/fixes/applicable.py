"""Whether a fix that a rule proposes fits the code as it is written."""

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


def plan_for(fix: Fix, code: Code) -> Plan | None:
    """Return None if the fix cannot be made. `code` is the file of its first span."""
    path = fix.spans[0].path
    if is_notebook(path) or any(span.path != path for span in fix.spans):
        return None
    return _PLANNERS[fix.kind](fix, code)
