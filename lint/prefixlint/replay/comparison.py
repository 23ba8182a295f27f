"""Where a reply's usage says something other than the model predicted."""

from collections.abc import Iterator

from prefixlint.replay.outcome import Diagnosis
from prefixlint.replay.usage import Tokens, Usage

# Predictions rest on estimated lengths, so only a gap of this share of the prompt is a disagreement.
_TOLERANCE = 0.2
_NEARLY_ALL = 0.9


def disagrees(predicted: Tokens, usage: Usage) -> bool:
    actual = usage.tokens
    if usage.server_tools:
        return actual.read < predicted.read * (1 - _TOLERANCE)
    return abs(actual.read - predicted.read) > _TOLERANCE * actual.total


def wrote_nearly_all(usage: Usage) -> bool:
    return not usage.server_tools and usage.tokens.written > _NEARLY_ALL * usage.tokens.total


def remarks(diagnosis: Diagnosis, predicted: Tokens, usage: Usage) -> Iterator[str]:
    actual = usage.tokens
    if diagnosis.reason == "rejected":
        yield "The line has usage, so the API did accept it: the model is wrong here, or a gateway changed the request."
        return
    if disagrees(predicted, usage):
        cause = (
            "The entry may have been evicted or be in another workspace, or something altered the request on its way."
            if actual.read < predicted.read
            else "A request that is not in the log may have written the entry."
        )
        yield f"Usage shows {actual.read:,} tokens read, where about {predicted.read:,} were predicted. {cause}"
    if wrote_nearly_all(usage) and diagnosis.reason != "first":
        yield "It wrote nearly its whole prompt, which costs more than not caching if it happens on every turn."
    if usage.server_tools and actual.written > predicted.written:
        yield "A server tool ran. The server writes its results to the cache itself, which is normal."
