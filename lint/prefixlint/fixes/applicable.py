"""Whether a fix that a rule proposes fits the code as it is written, and whether it is proven safe."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial

from prefixlint.findings import Fix, FixKind
from prefixlint.fixes.code import Code, Plan
from prefixlint.fixes.dates import date_only
from prefixlint.fixes.dumps import sort_keys
from prefixlint.fixes.elsewhere import Elsewhere, code_in, mentions_elsewhere, nowhere
from prefixlint.fixes.keys import rename_key
from prefixlint.fixes.markers import move_marker
from prefixlint.fixes.order import sort
from prefixlint.fixes.split import split_block
from prefixlint.source.project import Project
from prefixlint.source.text import is_notebook

_PLANNERS: dict[FixKind, Callable[[Fix, Code, Elsewhere], Plan | None]] = {
    "sort": sort,
    "sort-keys": sort_keys,
    "rename-key": rename_key,
    "move-marker": move_marker,
    "date-only": date_only,
    "split-block": split_block,
}


def first_that_fits(proposals: Iterable[Fix], project: Project) -> Fix | None:
    """A fix stays safe only if its rule says that it may be, and the code proves it."""
    for fix in proposals:
        code = code_in(project, fix.spans[0].path) if fix.spans[0].path.endswith(".py") else None
        if code and (plan := plan_for(fix, code, partial(mentions_elsewhere, project))):
            offer = replace(fix, safe=fix.safe and plan.is_safe, argument=plan.argument or fix.argument)
            if plan_for(offer, code):  # as it will be planned when it is made
                return offer
    return None


def plan_for(fix: Fix, code: Code, elsewhere: Elsewhere = nowhere) -> Plan | None:
    """Return None if the fix cannot be made. `code` is the file of its first span."""
    path = fix.spans[0].path
    if is_notebook(path) or any(span.path != path for span in fix.spans):
        return None
    try:
        return _PLANNERS[fix.kind](fix, code, elsewhere)
    except RecursionError:  # code that is nested too deeply to prove anything of
        return None
