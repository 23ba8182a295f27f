"""Read, written and uncached tokens over time, as one bar for each step."""

import itertools
import time
from collections.abc import Iterator

from prefixlint.output.terminal import Terminal
from prefixlint.replay.diagnosis import duration
from prefixlint.replay.timeline import Step, Timeline

_WIDTH = 44
_KINDS = (("read", "green"), ("written", "yellow"), ("uncached", "dim"))
BLOCKS, PLAIN = "█▒·", "#+."


def chart(timeline: Timeline, terminal: Terminal, marks: str) -> Iterator[str]:
    """`marks` are the characters for the three kinds, which also tell them apart without colour."""
    if timeline.by_time is not None and len(timeline.by_time) > 2:
        steps, width = list(timeline.by_time), timeline.by_time.width
        form = "%Y-%m-%d" if width >= 86400 else "%m-%d %H:%M" if width >= 60 else "%H:%M:%S"
        title = f"every {duration(width)}, in UTC"
        labels = [time.strftime(form, time.gmtime(step.start)) for step in steps]
    else:
        steps, width = list(timeline.by_order), timeline.by_order.width
        title = "by request"
        ends = [(step.start + 1, min(step.start + width, timeline.requests)) for step in steps]
        labels = [f"{first:,}" if first == last else f"{first:,}-{last:,}" for first, last in ends]
    if len(steps) < 2 or not (largest := max(sum(step[1:]) for step in steps)):
        return
    legend = "  ".join(
        f"{terminal.paint(mark, style)} {kind}" for mark, (kind, style) in zip(marks, _KINDS, strict=True)
    )
    yield f"{terminal.paint(f'Input tokens, {title}', 'bold')}    {legend}"
    for label, step in zip(labels, steps, strict=True):
        yield f"  {label:>{max(map(len, labels))}}  {_bar(step, largest, terminal, marks)}".rstrip()
    yield ""


def _bar(step: Step, largest: int, terminal: Terminal, marks: str) -> str:
    if not (total := sum(step[1:])):
        return ""
    length = max(1, round(_WIDTH * total / largest))
    ends = [round(length * tokens / total) for tokens in itertools.accumulate(step[1:], initial=0)]
    runs = zip(marks, _KINDS, itertools.pairwise(ends), strict=True)
    bar = "".join(terminal.paint(mark * (end - start), style) for mark, (_, style), (start, end) in runs)
    return f"{bar}{' ' * (_WIDTH - length)}  {step.read / total:>4.0%} read"
