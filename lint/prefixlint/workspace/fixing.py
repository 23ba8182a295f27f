"""Rounds of fixing, in memory. One fix can overlap or uncover another, so it goes on until nothing changes."""

from pathlib import Path
from typing import NamedTuple

from prefixlint.findings import Finding
from prefixlint.workspace.pipeline import Order, Outcome, lint

_MOST_ROUNDS = 20


class Fixed(NamedTuple):
    outcome: Outcome
    """Of the code after the fixes."""
    changes: dict[str, tuple[bytes, bytes]]
    """For each path, its bytes before and after."""
    findings: int


def fix(order: Order, outcome: Outcome) -> Fixed:
    """Start from the outcome of `lint(order)`. The paths of the order's buffers must be in their shortest form."""
    unsafe = outcome.settings.unsafe_fixes
    originals = dict(order.buffers)
    current = dict(originals)
    mended = 0
    for _ in range(_MOST_ROUNDS):
        wanted = [finding for finding in outcome.fixable() if finding.fix and (unsafe or finding.fix.safe)]
        if not wanted:
            break
        if unread := _paths(wanted) - current.keys():
            # A file may have been saved since the analysis read it. Edit only bytes that it is known to have seen.
            for path in unread:
                originals[path] = current[path] = outcome.texts.data(path)
        else:
            from prefixlint.fixes.apply import fix_files

            edits = fix_files(Path(outcome.cwd), wanted, current, unsafe=unsafe)
            if not edits:
                break
            for edit in edits:
                current[edit.path] = edit.after
                mended += len(edit.fixed)
        outcome = lint(order._replace(buffers=dict(current)))
    changes = {path: (originals[path], current[path]) for path in sorted(current) if current[path] != originals[path]}
    return Fixed(outcome, changes, mended)


def _paths(findings: list[Finding]) -> set[str]:
    return {span.path for finding in findings if finding.fix for span in finding.fix.spans}
