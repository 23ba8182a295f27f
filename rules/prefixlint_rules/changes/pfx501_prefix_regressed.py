"""A change costs a request its cache, in a way that no other rule reports.

## What it finds

It runs only with `--since`, which compares each request with its version in the base. It reports that:

- a request lost its breakpoints, or the last one now covers much less;
- a call that is made for each request, and that prefixlint cannot follow, has entered the prefix;
- a request is still sent, but its prompt can no longer be followed.

Rewording a prompt, moving or renaming code, and adding or deleting a request are not reported.

## Why it costs

Without a breakpoint, Anthropic and Bedrock cache nothing. A value that differs between calls loses everything behind
it, and nothing in the code shows that a new one does not differ. A prompt that cannot be followed is no longer checked.

## Example

The base is the remedy below.

```python
from pathlib import Path

import anthropic
import crm

client = anthropic.Anthropic()
RULES = Path("rules.md").read_text()

def ask(question):
    system = [{"type": "text", "text": f"{crm.notice()} {RULES}", "cache_control": {"type": "ephemeral"}}]
    messages = [{"role": "user", "content": question}]
    return client.messages.create(model="claude-opus-5", max_tokens=512, system=system, messages=messages)
```

## Remedy

Put the marker back, or move the value behind it. If the call gives the same text every time, name it in the setting
`stable`: `stable = ["crm.notice"]`, or `"*.notice"` for a method. An ignore comment for this rule is never reported
as unused, since the finding is gone once the change is merged.

```python
from pathlib import Path

import anthropic
import crm

client = anthropic.Anthropic()
RULES = Path("rules.md").read_text()

def ask(question):
    system = [{"type": "text", "text": RULES, "cache_control": {"type": "ephemeral"}}]
    messages = [{"role": "user", "content": f"{crm.notice()} {question}"}]
    return client.messages.create(model="claude-opus-5", max_tokens=512, system=system, messages=messages)
```
"""

from collections.abc import Iterator, Sequence

from prefixlint.analyses.comparison import Comparison
from prefixlint.analyses.regressions import has_lost_markers, has_lost_sight, last_marker_lost, newcomers, uncovered
from prefixlint.drawing import BlindSpot, Drawing
from prefixlint.findings import Finding, TraceStep
from prefixlint_rules.support.reports import Report

_PLACES = {
    "tools": "is now in the tool definitions",
    "system": "is now in the system prompt",
    "messages": "is now in an early message",
    "history": "now makes the history",
}


def check_change(comparison: Comparison, others: Sequence[Finding]) -> Iterator[Report]:
    """`others` are the other rules' errors and warnings."""
    fresh = [finding for finding in others if finding.standing != "known"]
    if any(finding.rule == "unreadable-file" for finding in fresh):
        return
    causes = {finding.cause for finding in others}
    on_markers = {finding.trace[-1].span for finding in fresh if finding.code.startswith("PFX3") and finding.trace}
    has_said_so = bool(on_markers)
    for before, after in comparison.kept:
        if after.is_test:
            continue
        spots = list(newcomers(before, after, comparison))
        yield from (_entered(spot, after) for spot in spots if spot.origin not in causes)
        if after.span in on_markers:
            continue
        if has_lost_sight(before, after, comparison):
            if not any(spot.matters for spot in spots):
                yield _out_of_sight(before, after)
        elif has_lost_markers(before, after, comparison):
            has_said_so = True
            message = "This request has lost its breakpoints, so the prefix that was cached is paid for in full."
            yield _on_request(
                after, message, f"Put back the marker that was {_where(before)}.", before, "no breakpoint"
            )
        elif left_out := uncovered(before, after, comparison):
            what = "the history, which was cached, is" if left_out.is_history else "text that was cached is"
            message = f"This request's last breakpoint now comes earlier, so {what} paid for in full."
            report = _on_request(after, message, f"Put back the marker that was {_where(before)}.", before, "too short")
            yield report._replace(loss=left_out.loss)
    if not has_said_so and (found := last_marker_lost(comparison)):
        marker, request = found
        message = "The project's last breakpoint is gone, so nothing is cached where caching must be asked for."
        advice = f"Put back the marker that was at {marker.path}:{marker.line}."
        yield _on_request(request, message, advice, request, "no breakpoint")


def _entered(spot: BlindSpot, request: Drawing) -> Report:
    message = (
        f"`{spot.text}` is computed for each call, is not understood, and {_PLACES[spot.tier]}; "
        "whenever it differs, the prompt misses the cache from there on."
    )
    move = "Send the old turns as they were" if spot.tier == "history" else "Move it behind the cached prefix"
    declare = f'add `stable = ["{spot.name}"]` to the settings' if spot.name else "add an ignore comment"
    steps = {spot.origin: TraceStep(spot.origin, "this is not understood", "cause")}
    for span in spot.way:
        is_entry = span == spot.entry
        note = "it enters the prompt here" if is_entry else "passed on here"
        steps.setdefault(span, TraceStep(span, note, "entry" if is_entry else "flow"))
    advice = f"{move}. If it gives the same text every time, {declare}."
    trace = (*steps.values(), *_ending(request))
    return Report("warning" if spot.matters else "hint", message, advice, spot.entry, trace, loss=spot.loss)


def _out_of_sight(before: Drawing, after: Drawing) -> Report:
    unknown = (part.reason for part in after.parts if part.pace == "unknown")
    calls = [spot for spot in after.blind_spots if spot.tier == "arguments"]
    why = next(unknown, f"its arguments come from `{calls[0].text}`" if calls else "its arguments are not in sight")
    message = f"This request is still sent, but its prompt can no longer be followed: {why}."
    advice = (
        "Build the prompt in the project's own code, or describe the call that hides it with the setting `stable` or "
        "`requests`. If it is out of sight on purpose, add an ignore comment."
    )
    return _on_request(after, message, advice, before, "not followed")


def _on_request(request: Drawing, message: str, advice: str, before: Drawing, note: str) -> Report:
    parts = (TraceStep(span, "a part of its prefix") for span in dict.fromkeys(part.span for part in request.parts))
    in_other_files = {step.span.path: step for step in parts if step.span.path not in ("", request.span.path)}
    # A marker that a caller supplied is put back there, and not in the wrapper that others share.
    was_the_callers = request.callers and not any(before.span.contains(marker) for marker in before.markers)
    span = request.callers[-1] if was_the_callers and before.markers else request.span
    trace = (TraceStep(span, note, "cause"), *in_other_files.values(), *_ending(request))
    return Report("warning", message, advice, span, trace, loss=before.loss)


def _ending(request: Drawing) -> list[TraceStep]:
    note = "the text becomes a prompt here" if request.partial else "the request is sent here"
    calls = [TraceStep(span, "called from here") for span in reversed(request.callers)]
    return [*calls, TraceStep(request.span, note, "request")]


def _where(before: Drawing) -> str:
    return f"at {before.markers[-1].path}:{before.markers[-1].line} in the base"
