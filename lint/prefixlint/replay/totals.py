"""The hit rate and the cost of a whole log."""

from collections import Counter
from dataclasses import dataclass, field, replace

from prefixlint.knowledge.models import Model
from prefixlint.replay import comparison
from prefixlint.replay.outcome import Outcome
from prefixlint.replay.usage import Tokens


@dataclass
class Cost:
    actual: float = 0
    uncached: float = 0
    healthy: float = 0

    def add(self, actual: float, uncached: float, healthy: float) -> None:
        self.actual += actual
        self.uncached += uncached
        self.healthy += healthy


@dataclass
class Totals:
    requests: int = 0
    misses: Counter[str] = field(default_factory=Counter)
    unjudged: int = 0
    read: int = 0
    written: int = 0
    uncached: int = 0
    unexplained: int = 0
    """The requests that read too little, though nothing in them says why."""
    with_usage: int = 0
    compared: int = 0
    """Those of them for which there is a prediction."""
    disagreements: int = 0
    later_with_usage: int = 0
    """The requests with usage that were not the first to send their prefix."""
    full_writes: int = 0
    """Those of them that wrote nearly their whole prompt."""
    unpriced: int = 0
    """The requests left out of the costs, because their model's discount is not known."""
    in_tokens: Cost = field(default_factory=Cost)
    """In units of one input token at full price."""
    in_dollars: Cost | None = field(default_factory=Cost)
    """None once a model with no known price has been counted."""

    def add(self, outcome: Outcome) -> None:
        billed = outcome.billed
        self.requests += 1
        self.unjudged += not outcome.judged
        self.unexplained += outcome.diagnosis.doubt is not None
        if outcome.is_miss:
            self.misses[str(outcome.diagnosis.reason)] += 1
        self.read += billed.read
        self.written += billed.written
        self.uncached += billed.uncached
        if outcome.usage:
            self.with_usage += 1
            self.compared += outcome.judged
            self.disagreements += outcome.disagrees
            if outcome.diagnosis.reason != "first":
                self.later_with_usage += 1
                self.full_writes += comparison.wrote_nearly_all(outcome.usage)
        self._add_cost(outcome)

    @property
    def hit_rate(self) -> float:
        """The share of all input tokens that were read from the cache."""
        total = self.read + self.written + self.uncached
        return self.read / total if total else 0

    @property
    def writes_every_turn(self) -> bool:
        return self.full_writes > 0 and self.full_writes == self.later_with_usage

    def _add_cost(self, outcome: Outcome) -> None:
        model, billed = outcome.model, outcome.billed
        if model.read is None:
            self.unpriced += 1
            return
        actual = _cost(billed, model, outcome.predicted)
        healthy = actual - excess(outcome)
        self.in_tokens.add(actual, billed.total, healthy)
        if model.price is None:
            self.in_dollars = None
        elif self.in_dollars:
            self.in_dollars.add(*(cost * model.price / 1e6 for cost in (actual, billed.total, healthy)))


def _cost(tokens: Tokens, model: Model, predicted: Tokens) -> float:
    # Where usage does not split the writes by lifetime, the request's own markers say which it asked for.
    usual = next(iter(predicted.lifetimes), None) or next(iter(model.writes), "")
    unsplit = max(0, tokens.written - sum(tokens.lifetimes.values()))
    writes = [*tokens.lifetimes.items(), (usual, unsplit)]
    written = sum(count * model.writes.get(ttl, 1) for ttl, count in writes)
    return tokens.read * (model.read or 0) + written + tokens.uncached


def excess(outcome: Outcome) -> float:
    """Return what a request cost beyond a healthy one, in full-price tokens.

    It is negative where the healthy one would pay to write what later requests read.
    """
    model, healthy = outcome.model, outcome.healthy
    if not healthy.total or not (outcome.is_miss or outcome.diagnosis.doubt) or not outcome.billed.total:
        return 0
    # After a server tool, usage also counts what the request did not hold.
    billed = outcome.predicted if outcome.usage and outcome.usage.server_tools else outcome.billed
    if outcome.prompt.hides_markers or outcome.diagnosis.doubt:
        # Only the tokens that went unread are sure, and usage says at what price they were sent instead.
        unread = max(0, healthy.read - billed.read)
        rewritten = min(unread, billed.written)
        premium = _cost(replace(billed, read=0, uncached=0), model, Tokens()) / billed.written if rewritten else 1
        return rewritten * premium + unread - rewritten - unread * (model.read or 0)
    return _cost(billed, model, outcome.predicted) - _cost(healthy, model, healthy)
