"""The limits and the lookback that Anthropic's markers and Bedrock's checkpoints have in common."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from prefixlint.replay.prompt import Breakpoint, Prompt, Rejection

MOST_MARKERS = 4
LOOKBACK = 20
LIFETIMES = ("5m", "1h")


class Marker(NamedTuple):
    block: int
    ttl: str
    path: str


def refusals(markers: Sequence[Marker]) -> Iterator[Rejection]:
    if len(markers) > MOST_MARKERS:
        yield Rejection(f"it has {len(markers)} breakpoints, and the limit is {MOST_MARKERS}", "too-many-breakpoints")
    short = None
    for marker in markers:
        if short and marker.ttl == "1h":
            yield Rejection(f"the 1h marker at {marker.path} is behind the 5m one at {short.path}", "ttl-order")
        if marker.ttl == "5m":
            short = short or marker


def place(prompt: Prompt, markers: Sequence[Marker], joined: frozenset[int] = frozenset()) -> None:
    """Set where a prompt writes and looks. A block in `joined` shares a position with the one before it."""
    prompt.breakpoints = [Breakpoint(marker.block, marker.ttl) for marker in markers]
    for marker in markers:
        index, left = marker.block, LOOKBACK
        while index >= 0 and left:
            if not prompt.blocks[index].is_setting:
                prompt.lookups.add(index)
                left -= index not in joined
            index -= 1
