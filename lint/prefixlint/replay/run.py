"""Passing requests through the cache, one after another."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from prefixlint.knowledge.models import Models, seconds
from prefixlint.replay import comparison
from prefixlint.replay.cache import Cache
from prefixlint.replay.diagnosis import Attempt, diagnose
from prefixlint.replay.dialects import render
from prefixlint.replay.earlier import Earlier, Recent
from prefixlint.replay.log import Logged, bad_line
from prefixlint.replay.outcome import Diagnosis, Outcome
from prefixlint.replay.prompt import Breakpoint, Prompt
from prefixlint.replay.shapes import Malformed
from prefixlint.replay.usage import Tokens, Usage


def replay(log: Iterable[Logged], models: Models, default_model: str = "") -> Iterator[Outcome]:
    provider = _Provider()
    for logged in log:
        try:
            yield provider.receive(logged, render(logged, models, default_model))
        except (Malformed, RecursionError) as error:
            raise bad_line(logged.line, error) from None


class _Provider:
    def __init__(self) -> None:
        self._cache = Cache()
        self._recent = Recent()
        self._latest: float | None = None

    def receive(self, logged: Logged, prompt: Prompt) -> Outcome:
        notes = list(prompt.notes)
        if logged.time is not None:
            if self._latest is not None and logged.time < self._latest:
                notes.append("It started before an earlier line did. Lines are taken in order, so sort them by `time`.")
            self._latest = logged.time

        scale = _scale(prompt, logged.usage)
        sent = not prompt.rejection and not prompt.partial
        writes = _long_enough(prompt, scale, logged.usage) if sent else []
        hit = self._cache.find(prompt, logged.time) if writes else None
        own = self._recent.closest(prompt, logged.conversation)
        closest = own or self._recent.closest(prompt, None)
        named = logged.conversation is not None
        attempt = Attempt(prompt, logged.time, hit, writes, closest, named and own is not None, named and own is None)
        diagnosis = diagnose(attempt, self._cache)

        self._cache.store(prompt, hit, writes, line=logged.line, now=logged.time, first_byte=logged.first_byte)
        if not prompt.rejection:
            end = prompt.stops[writes[-1].stop] if writes else None
            cached = (end.block + 1, end.tokens) if end else (0, 0)
            self._recent.add(Earlier(logged.line, logged.conversation, prompt, *cached), closest)

        predicted = _bill(prompt, attempt.read, writes, scale) if sent else Tokens()
        if prompt.partial:
            notes.append("The server holds the start of this conversation, so what it reads cannot be predicted.")
        elif logged.usage:
            notes += comparison.remarks(diagnosis, predicted, logged.usage)
        healthy = _healthy(attempt, diagnosis, scale) if sent else Tokens()
        return Outcome(
            logged.line, prompt.model, diagnosis, predicted, healthy, logged.usage, tuple(notes), not prompt.partial
        )


def _scale(prompt: Prompt, usage: Usage | None) -> float:
    """Return the real tokens for each estimated one, where usage gives the prompt's length."""
    if usage is None or usage.server_tools or not usage.tokens.total or not prompt.tokens:
        return 1
    return usage.tokens.total / prompt.tokens


def _long_enough(prompt: Prompt, scale: float, usage: Usage | None) -> list[Breakpoint]:
    minimum = prompt.model.minimum or 0
    points = prompt.breakpoints if prompt.model.caches else []
    writes = [point for point in points if prompt.stops[point.stop].tokens * scale >= minimum]
    if not writes and usage and usage.tokens.read + usage.tokens.written:
        # The provider cached something, so the estimate was too low.
        return prompt.breakpoints[-1:]
    return writes


def _bill(prompt: Prompt, read: int, writes: Sequence[Breakpoint], scale: float) -> Tokens:
    """Split a prompt into the part that is read, the part from there to its last breakpoint, and the rest."""
    total, read = round(prompt.tokens * scale), round(read * scale)
    lifetimes: Counter[str] = Counter()
    # Matching by tokens has no write that is billed apart.
    if prompt.interval is None:
        done = read
        for index, point in enumerate(writes):
            end = round(prompt.stops[point.stop].tokens * scale)
            if end > done:
                # An entry holds all before it, so a long-lived one sets the price of those too.
                lifetimes[max((later.ttl for later in writes[index:]), key=lambda ttl: seconds(ttl) or 0)] += end - done
                done = end
    return Tokens(read, lifetimes.total(), total - read - lifetimes.total(), lifetimes)


def _healthy(attempt: Attempt, diagnosis: Diagnosis, scale: float) -> Tokens:
    prompt, writes = attempt.prompt, attempt.writes
    limit = prompt.stops[writes[-1].stop].tokens if writes and diagnosis.reason != "no-breakpoint" else prompt.tokens
    read = max(attempt.read, min(diagnosis.readable, limit))
    if diagnosis.reason == "no-breakpoint" and not read and prompt.tokens * scale >= (prompt.model.minimum or 0):
        # Later requests can read it only if this one pays to write it.
        writes = [Breakpoint(len(prompt.stops) - 1, next(iter(prompt.model.writes), "5m"))]
    return _bill(prompt, read, () if diagnosis.one_off else writes, scale)
