"""Holding the model to a reply's usage, which is right wherever the two differ."""

from collections.abc import Iterator
from dataclasses import replace

from prefixlint.knowledge.models import seconds
from prefixlint.replay.cache import Entry
from prefixlint.replay.diagnosis import Attempt, duration
from prefixlint.replay.kinship import WORTH_CACHING
from prefixlint.replay.outcome import Diagnosis, Doubt
from prefixlint.replay.prompt import Breakpoint, Prompt
from prefixlint.replay.usage import Tokens, Usage

# Predictions rest on estimated lengths, so only a gap of this share of the prompt is a disagreement.
_TOLERANCE = 0.2
_NEARLY_ALL = 0.9
# Text is rarely denser than this, in real tokens for each estimated one. More comes from a tool that the server ran.
_DENSEST = 1.6
_COMMON_MINIMUM = 1024

_DOUBTS: dict[Doubt, str] = {
    "markers": "The log does not show where the markers were, or whether there were any.",
    "lifetime": "The log does not show how long the entry was meant to live.",
    "lookback": "The entry is far back, and OpenAI's guide and its SDK disagree on how far a request looks.",
    "best-effort": "This provider caches at best effort.",
    "eviction": "The entry may have been evicted or be in another workspace, or a gateway changed the request.",
}


def for_the_prompt(usage: Usage | None, prompt: Prompt) -> Usage | None:
    """Return the counts that can be set beside the prompt as it was sent."""
    if usage and usage.first_pass:
        return Usage(usage.first_pass)
    if usage and prompt.hosts_tools and usage.tokens.total > _DENSEST * prompt.tokens:
        return replace(usage, server_tools=True)
    return usage


def scale(prompt: Prompt, usage: Usage | None) -> float:
    """Return the real tokens for each estimated one, where usage gives the prompt's length."""
    if usage is None or usage.server_tools or prompt.partial or not usage.tokens.total or not prompt.tokens:
        return 1
    return usage.tokens.total / prompt.tokens


def assume_hidden_markers(prompt: Prompt, usage: Usage | None, *, dropped: bool) -> None:
    """Where the log lost the markers, or something added more, take every block as marked, as far as usage shows.

    A miss that is left is then one that no placing of markers would have prevented.
    """
    if prompt.interval or not prompt.blocks:
        return
    cached = (usage.tokens.read + usage.tokens.written) / scale(prompt, usage) if usage else 0
    marked = prompt.stops[prompt.breakpoints[-1].stop].tokens if prompt.breakpoints else 0
    counts = usage is not None and not usage.server_tools
    beyond = cached > 0 if not prompt.breakpoints else counts and cached - marked > _TOLERANCE * prompt.tokens * 2
    if not dropped and not beyond:
        return
    stops = [index for index, block in enumerate(prompt.blocks) if not block.is_setting]
    if cached and counts:
        off = {stop: abs(prompt.stops[stop].tokens - cached) for stop in stops}
        last = min(stops, key=off.__getitem__, default=0)
        stops = [stop for stop in stops if stop <= last]
    told = [ttl for ttl, count in usage.tokens.lifetimes.items() if count] if usage else []
    ttl = max(told or prompt.model.writes or ["1h"], key=lambda ttl: seconds(ttl) or 0)
    prompt.breakpoints = [Breakpoint(stop, ttl) for stop in stops]
    prompt.lookups, prompt.disputed_lookups, prompt.hides_markers = set(stops), set(), True


def refutes(diagnosis: Diagnosis, attempt: Attempt, usage: Usage) -> bool:
    """Say whether the provider read what the model took for lost."""
    if usage.server_tools or diagnosis.reason in (None, "first") or not diagnosis.readable:
        return False
    ratio = scale(attempt.prompt, usage)
    readable, predicted = min(diagnosis.readable, attempt.prompt.tokens) * ratio, attempt.read * ratio
    # A little more than was predicted is only the error of the estimate.
    gained = usage.tokens.read - predicted
    return gained > _TOLERANCE * usage.tokens.read and gained > (readable - predicted) / 2


def unexplained(attempt: Attempt, entry: Entry, predicted: Tokens, usage: Usage) -> Diagnosis | None:
    """Describe a request that read much less than an earlier one had left for it."""
    prompt = attempt.prompt
    least = WORTH_CACHING if prompt.model.minimum else _COMMON_MINIMUM
    if predicted.read - usage.tokens.read < least or not disagrees(predicted, usage):
        return None
    idle = attempt.now - entry.used if attempt.now is not None and entry.used is not None else 0
    doubt: Doubt = "best-effort" if prompt.best_effort else "eviction"
    explanation = "The prefix is the same as an earlier one, but the provider did not read it."
    if prompt.hides_markers and usage.tokens.written and idle > (seconds(next(iter(prompt.model.writes), "5m")) or 0):
        doubt, explanation = "lifetime", f"{explanation} It was last used {duration(idle)} before."
    elif prompt.hides_markers:
        doubt = "markers"
    elif attempt.hit in prompt.disputed_lookups:
        doubt = "lookback"
    return Diagnosis(None, f"{explanation} {_DOUBTS[doubt]}", entry.origin, readable=attempt.read, doubt=doubt)


def disagrees(predicted: Tokens, usage: Usage) -> bool:
    actual = usage.tokens
    if usage.server_tools:
        return actual.read < predicted.read * (1 - _TOLERANCE)
    return abs(actual.read - predicted.read) > _TOLERANCE * actual.total


def wrote_nearly_all(usage: Usage) -> bool:
    return not usage.server_tools and usage.tokens.written > _NEARLY_ALL * usage.tokens.total


def remarks(diagnosis: Diagnosis, predicted: Tokens | None, usage: Usage) -> Iterator[str]:
    actual = usage.tokens
    if predicted and disagrees(predicted, usage):
        cause = " A request that is not in the log may have written the entry." * (actual.read > predicted.read)
        yield f"Usage shows {actual.read:,} tokens read, where about {predicted.read:,} were predicted.{cause}"
    if wrote_nearly_all(usage) and diagnosis.reason != "first":
        yield "It wrote nearly its whole prompt, which costs more than not caching if it happens on every turn."
    if predicted and usage.server_tools and actual.written > predicted.written:
        yield "A server tool ran. The server writes its results to the cache itself, which is normal."
