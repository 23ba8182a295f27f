"""The report for a value that varies inside the prefix."""

from prefixlint.analyses.cost import cost
from prefixlint.analyses.influence import Influence
from prefixlint.analyses.prefix import Exposure, has_no_cache
from prefixlint.findings import Fix
from prefixlint.index.objects import CONSTRUCTORS
from prefixlint.layouts.layout import Layout
from prefixlint.values.kinds import Record
from prefixlint.values.trail import Certainty, Pace
from prefixlint_rules.support.advice import way_out
from prefixlint_rules.support.reports import Report
from prefixlint_rules.support.traces import entry_of, exposure_trace

_HOW_OFTEN = {
    Pace.FIXED: "does not change",
    Pace.SLOW: "changes now and then",
    Pace.PROCESS: "differs from one process to the next",
    Pace.CONVERSATION: "differs from one conversation to the next",
    Pace.REQUEST: "changes on every request",
}
_PLACES = {"tools": "the tool definitions", "system": "the system prompt", "messages": "an early message"}
_LOST = {
    "tools": "the whole prompt misses the cache",
    "system": "the prompt misses the cache from there on",
    "messages": "the prompt misses the cache from there on",
}
_SLIGHT = {
    "too short": "nothing is lost yet, as the prompt is too short to cache, but prompts grow",
    "at the end": "little is lost, as no shared text follows it",
    "one job": "little is lost, as the prompt serves one job",
    "little shared": "little is lost, as requests have little text in common",
    "one machine": "little is lost unless several machines or processes send this prompt",
    "now and then": "each write costs one miss, of a prompt that is not known to be long",
    "unmarked": "nothing is lost yet, as no breakpoint asks for this prompt to be cached",
    "own block": "little is lost if a breakpoint ends the blocks ahead of it",
}
_A_TAIL = 300  # bytes
_A_NAME = 60  # characters


def subject(influence: Influence) -> str:
    return f"`{influence.text}`" if influence.text else "What the loop stores here"


def how_often(influence: Influence) -> str:
    said = _HOW_OFTEN[influence.pace]
    if influence.certainty is not Certainty.DOUBTFUL:
        return said
    return "may " + said.replace("changes", "change").replace("differs", "differ")


def consequence(exposure: Exposure) -> str:
    if exposure.slight:
        return _SLIGHT[exposure.slight]
    if exposure.influence.pace <= Pace.SLOW:
        return "the cache is written anew each time that it does"
    return f"so {_LOST[exposure.block.tier]}"


def exposure_report(layout: Layout, exposure: Exposure, what: str = "", advice: str = "", *fixes: Fix) -> Report:
    """`what` replaces the words on how often the value changes, and `advice` the usual way out."""
    influence, block = exposure.influence, exposure.block
    ending = "nothing is lost yet, as this model has no prompt cache" if has_no_cache(layout) else consequence(exposure)
    joint = ", " if ending.startswith("so ") else "; "
    is_made_here = influence.kind in ("clock", "random") and influence.certainty is not Certainty.DOUBTFUL
    if layout.is_a_piece and is_made_here and influence.pace is Pace.REQUEST:
        what = what or "is new each time that the prompt is built"  # whether every request builds it is not in sight
    elif is_made_here and influence.pace in (Pace.PROCESS, Pace.CONVERSATION) and _is_stored_again(layout, influence):
        what = what or "is new each time that it is stored"
    named = subject(influence) + _seen_here(layout, influence)
    message = f"{named} {what or how_often(influence)} and is in {_PLACES[block.tier]}{joint}{ending}."
    loss = cost(layout, block, is_every_request=influence.pace is Pace.REQUEST, leaf=influence.leaf)
    advice = advice or way_out(layout, block, influence.pace)
    return Report(
        exposure.severity, message, advice, entry_of(influence), exposure_trace(layout, exposure), fixes, loss
    )


def _seen_here(layout: Layout, influence: Influence) -> str:
    """Name what stands on the reported line, if the cause does not."""
    entry = entry_of(influence)
    module = layout.context.module(entry.path)
    is_here = entry.path == influence.span.path and entry.line <= influence.span.line <= entry.end_line
    if is_here or module is None or entry.line != entry.end_line or not influence.text:
        return ""
    text = module.lines[entry.line - 1][entry.column - 1 : entry.end_column - 1]
    return f" (in `{text}`)" if len(text) <= _A_NAME and text != influence.text else ""


def _is_stored_again(layout: Layout, influence: Influence) -> bool:
    """Say whether a value that is kept is made by an ordinary function, which may run any number of times."""
    kept = next((step for step in influence.trail if step.note.startswith("stored in") and "." in step.note), None)
    found = layout.context.statement_at((kept or influence).span)
    is_import = any(step.note.endswith("at import") or "keeps it" in step.note for step in influence.trail)
    is_global = influence.pace is Pace.PROCESS and getattr(influence.leaf.value, "pace", None) is Pace.REQUEST
    return bool(
        found and (kept or is_global) and found[0].parent and found[0].name not in CONSTRUCTORS and not is_import
    )


def split_fixes(layout: Layout, exposure: Exposure) -> list[Fix]:
    """Return the fix that gives a marked block's varying tail a block of its own, if that would be enough."""
    block, influence = exposure.block, exposure.influence
    is_last = all(marker.index <= block.index and not marker.is_automatic for marker in layout.markers)
    behind = layout.walk(block).offset - influence.leaf.offset
    if not is_last or not block.markers or not isinstance(block.holder, Record) or behind > _A_TAIL:
        return []
    at = block.holder.at
    span = next((step.span for step in influence.trail if step.kind == "text" and at.contains(step.span)), None)
    return [Fix("split-block", "Move it into a block after the breakpoint", False, (at, span))] if span else []
