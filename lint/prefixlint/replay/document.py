"""Outcomes as JSON. Keys may be added, never removed."""

import json
from collections.abc import Iterable, Iterator

from prefixlint.replay.outcome import Outcome
from prefixlint.replay.shapes import Json
from prefixlint.replay.totals import Cost, Totals
from prefixlint.replay.usage import Tokens


def pieces(outcomes: Iterable[Outcome], totals: Totals) -> Iterator[str]:
    """Yield the document a request at a time, adding each to `totals`."""
    yield '{"version": 1, "requests": ['
    for outcome in outcomes:
        yield f"{',' if totals.requests else ''}\n  {json.dumps(_request(outcome))}"
        totals.add(outcome)
    yield f'\n], "summary": {json.dumps(_summary(totals))}}}\n'


def _request(outcome: Outcome) -> Json:
    diagnosis, found = outcome.diagnosis, outcome.diagnosis.difference
    return {
        "line": outcome.line,
        "reason": diagnosis.reason,
        "model": outcome.model.name or None,
        **_tokens(outcome.billed),
        "estimated": outcome.usage is None,
        "predicted": _tokens(outcome.predicted) if outcome.judged else None,
        "explanation": diagnosis.explanation or None,
        "against": diagnosis.against,
        "difference": {"path": found.path, "before": found.before, "after": found.after} if found else None,
        "lost": diagnosis.lost,
        "rules": diagnosis.rules,
        "notes": outcome.notes,
    }


def _summary(totals: Totals) -> Json:
    priced = totals.unpriced < totals.requests
    return {
        "requests": totals.requests,
        "misses": totals.misses,
        "unjudged": totals.unjudged,
        **_tokens(Tokens(totals.read, totals.written, totals.uncached)),
        "estimated": totals.with_usage < totals.requests,
        "hit_rate": round(totals.hit_rate, 4),
        "cost_in_tokens": _cost(totals.in_tokens) if priced else None,
        "cost_in_dollars": _cost(totals.in_dollars) if priced and totals.in_dollars else None,
        "unpriced": totals.unpriced,
        "disagreements": totals.disagreements,
        "writes_every_turn": totals.writes_every_turn,
    }


def _tokens(tokens: Tokens) -> Json:
    return {"read": tokens.read, "written": tokens.written, "uncached": tokens.uncached}


def _cost(cost: Cost) -> Json:
    return {"actual": round(cost.actual, 6), "no_caching": round(cost.uncached, 6), "healthy": round(cost.healthy, 6)}
