"""A marker is on a block that cannot take one.

## What it finds

A marker on empty text, thinking, a citation, a deferred tool or a `clear_at` message. It also finds one on an
assistant block that is picked by position with no test of its type, since that may be thinking.

## Why it costs

The API refuses the request.

## Example

```python
from pathlib import Path

import anthropic

client = anthropic.Anthropic()
RULES = Path("rules.md").read_text()
MARK = {"type": "ephemeral"}

def ask(question):
    return client.messages.create(
        model="claude-opus-5",
        max_tokens=512,
        system=[{"type": "text", "text": RULES}, {"type": "text", "text": "", "cache_control": MARK}],
        messages=[{"role": "user", "content": question}],
    )
```

## Remedy

Mark the nearest block that has content.

```python
from pathlib import Path

import anthropic

client = anthropic.Anthropic()
RULES = Path("rules.md").read_text()
MARK = {"type": "ephemeral"}

def ask(question):
    return client.messages.create(
        model="claude-opus-5",
        max_tokens=512,
        system=[{"type": "text", "text": RULES, "cache_control": MARK}],
        messages=[{"role": "user", "content": question}],
    )
```
"""

import re
from collections.abc import Iterator

from prefixlint.layouts.layout import Layout
from prefixlint.layouts.parts import Block, Marker
from prefixlint.values.kinds import Record
from prefixlint.values.truth import integer
from prefixlint_rules.support.reports import Report
from prefixlint_rules.support.traces import marker_trace

READS_LONE_MARKERS = True

_ASKS_FOR_ROLE = re.compile(r"""([=!])= *["'](assistant|user)["']""")


def check(layout: Layout) -> Iterator[Report]:
    for marker in layout.markers:
        if marker.key != "cache_control" or not isinstance(marker.value, Record) or layout.provider == "openai":
            continue
        block = layout.blocks[marker.index]
        if what := block.refuses_markers if marker.level in ("block", "message") else "":
            is_sure = not marker.around.branches and not layout.is_partial
            if is_sure or what != "empty text":
                message = f"This marker is on {what}, which cannot take one, so the request is refused."
                advice = "Mark the nearest block before it that has content."
                trace = marker_trace(layout, marker, f"on {what}")
                yield Report("error" if is_sure else "warning", message, advice, marker.span, trace)
        elif _is_picked_blindly(layout, marker, block):
            message = "This marker goes on an assistant block whatever its type; on a thinking block it is refused."
            advice = 'Skip blocks whose type is "thinking" or "redacted_thinking", or mark a user turn.'
            yield Report("warning", message, advice, marker.span, marker_trace(layout, marker, "picked by position"))


def _is_picked_blindly(layout: Layout, marker: Marker, block: Block) -> bool:
    edit = marker.edit
    if edit is None or len(edit.path) < 2 or integer(edit.path[-2]) is None:
        return False
    tests = [test for test in (*edit.tests, *(branch.test for branch in marker.around.branches)) if test]
    on_the_way = (
        frame.test(guard)
        for occurrence, frame in layout.context.levels
        for guard in frame.flow.conditions(occurrence.statement)
    )
    tests += [test for test in on_the_way if test and _ASKS_FOR_ROLE.search(test.text)]
    asked = {role for test in tests for sign, role in _ASKS_FOR_ROLE.findall(test.text) if test.holds == (sign == "=")}
    # An edit to a converted list of messages is noted on its first form of message, whichever it was made to.
    is_own = len(edit.path) == 2 or not any(edit in repeat.edits for repeat in block.around.repeats)
    is_assistant = asked == {"assistant"} if asked else is_own and block.role == "assistant"
    return is_assistant and not any(re.search(r"type|think|[tT]ext", layout.context.source(t.span)) for t in tests)
