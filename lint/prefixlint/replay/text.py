"""Outcomes in words, for the terminal and for a failed assertion."""

import textwrap
from collections.abc import Iterator

from prefixlint.replay.outcome import Outcome
from prefixlint.replay.totals import Totals

_INDENT = " " * 8
_WIDTH = 110


def heading(unit: str) -> str:
    """`unit` is what requests are numbered by: `line` or `request`."""
    return f"{unit:>7} {'read':>10} {'written':>10} {'full price':>10}  result"


def row(outcome: Outcome) -> tuple[str, str]:
    """Return a request's figures and its result, apart so that the result can be coloured."""
    billed, about = outcome.billed, "" if outcome.usage else "~"
    counts = (f"{about if count else ''}{count:,}" for count in (billed.read, billed.written, billed.uncached))
    figures = f"{outcome.line:>7} " + " ".join(f"{count:>10}" for count in counts)
    return f"{figures}  ", outcome.diagnosis.reason or _result_without_reason(outcome)


def _result_without_reason(outcome: Outcome) -> str:
    if not outcome.judged:
        return "not judged"
    return "hit" if outcome.billed.read else "hit predicted, but none reported"


def details(outcome: Outcome, unit: str) -> Iterator[str]:
    diagnosis = outcome.diagnosis
    yield from _wrapped(diagnosis.explanation)
    if found := diagnosis.difference:
        width = len(str(outcome.line))
        yield f"{_INDENT}first difference: {found.path}"
        yield f"{_INDENT}  {unit} {diagnosis.against:>{width}}: {found.before}"
        yield f"{_INDENT}  {unit} {outcome.line}: {found.after}"
    elif diagnosis.against is not None:
        yield f"{_INDENT}entry from: {unit} {diagnosis.against}"
    if diagnosis.lost:
        yield f"{_INDENT}lost: {', '.join(diagnosis.lost)}"
    if diagnosis.rules:
        yield f"{_INDENT}rule: {' or '.join(diagnosis.rules)}"
    for note in outcome.notes:
        yield from _wrapped(f"note: {note}")


def summary(totals: Totals) -> Iterator[str]:
    missed = ", ".join(f"{count:,} {reason}" for reason, count in totals.misses.most_common())
    unjudged = f" {totals.unjudged:,} could not be judged." if totals.unjudged else ""
    yield f"{_requests(totals.requests)}, {f'of which these missed: {missed}' if missed else 'no misses'}.{unjudged}"
    yield f"Hit rate: {totals.hit_rate:.0%} of input tokens were read from the cache."
    yield from _costs(totals)
    if totals.with_usage:
        agreeing = totals.with_usage - totals.disagreements
        yield f"Usage agrees with the prediction for {agreeing:,} of {_requests(totals.with_usage)}."
    if totals.writes_every_turn:
        yield "Every turn wrote nearly its whole prompt: the cache is being paid for and not read."
    if totals.with_usage < totals.requests:
        yield "Counts with ~ are estimates, at four bytes a token. A log with `usage` gives real ones."


def _costs(totals: Totals) -> Iterator[str]:
    if totals.in_tokens.uncached:
        cost = totals.in_dollars or totals.in_tokens
        form = "{:,.0f}" if totals.in_dollars is None else "${:,.2f}" if cost.healthy >= 1 else "${:.4f}"
        actual, uncached, healthy = map(form.format, (cost.actual, cost.uncached, cost.healthy))
        label = "Input cost" if totals.in_dollars else "Input cost, in full-price tokens"
        yield f"{label}: {actual}, against {uncached} with no caching and {healthy} with a healthy cache."
    if totals.unpriced:
        yield f"The cost leaves out {_requests(totals.unpriced)} with no known prices. The `models` setting adds them."


def _requests(count: int) -> str:
    return f"{count:,} request{'' if count == 1 else 's'}"


def _wrapped(sentence: str) -> list[str]:
    return textwrap.wrap(sentence, _WIDTH, initial_indent=_INDENT, subsequent_indent=_INDENT, break_on_hyphens=False)
