"""Recent requests, kept so that a miss can be set beside the request that it most resembles."""

import itertools
from collections import OrderedDict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from prefixlint.replay.logged import Origin
from prefixlint.replay.prompt import Prompt

# These bound the memory that a log of any length needs, and the work for one request.
_MOST_REQUESTS = 500
_MOST_BYTES = 16 * 2**20
_MOST_COMPARED = 64
# A small block costs far more than its text.
_BYTES_PER_BLOCK = 300


@dataclass(eq=False, slots=True)
class Earlier:
    origin: Origin
    conversation: str | None
    prompt: Prompt
    cached: int
    """How many of its leading blocks it left in the cache, whole or in part."""
    cached_tokens: int


class Match(NamedTuple):
    earlier: Earlier
    shared: int
    """How many leading blocks are the same."""


class Recent:
    def __init__(self) -> None:
        self._sizes: OrderedDict[Earlier, int] = OrderedDict()
        self._bytes = 0
        # Each request is listed under every one of its prefixes, and under its conversation. The latest is last.
        self._lists: dict[bytes | str, dict[Earlier, None]] = {}

    def closest(self, prompt: Prompt) -> Match | None:
        """Return the likest of the requests with the longest shared prefix."""
        for shared in range(len(prompt.blocks), -1, -1):
            if holders := self._lists.get(prompt.block_ends[shared - 1].digest if shared else b""):
                return _likest(prompt, shared, reversed(holders))
        return None

    def closest_in(self, conversation: str, prompt: Prompt) -> Match | None:
        own = itertools.islice(reversed(self._lists.get(conversation, {})), _MOST_COMPARED)
        if not (lengths := {earlier: _shared_blocks(earlier.prompt, prompt) for earlier in own}):
            return None
        longest = max(lengths.values())
        return _likest(prompt, longest, (earlier for earlier, shared in lengths.items() if shared == longest))

    def add(self, request: Earlier, closest: Match | None) -> None:
        if closest and _stands_in_for(request, closest):
            self._forget(closest.earlier)
        self._sizes[request] = sum(len(block.data) + _BYTES_PER_BLOCK for block in request.prompt.blocks)
        self._bytes += self._sizes[request]
        for key in _keys(request):
            self._lists.setdefault(key, {})[request] = None
        while len(self._sizes) > _MOST_REQUESTS or (self._bytes > _MOST_BYTES and len(self._sizes) > 1):
            self._forget(next(iter(self._sizes)))

    def _forget(self, request: Earlier) -> None:
        self._bytes -= self._sizes.pop(request)
        for key in _keys(request):
            del self._lists[key][request]
            if not self._lists[key]:
                del self._lists[key]


def _keys(request: Earlier) -> Iterator[bytes | str]:
    yield b""
    yield from (end.digest for end in request.prompt.block_ends)
    if request.conversation is not None:
        yield request.conversation


def _likest(prompt: Prompt, shared: int, latest_first: Iterable[Earlier]) -> Match:
    ours = prompt.traits(shared)
    compared = list(itertools.islice(latest_first, _MOST_COMPARED))
    likeness = [len(ours & one.prompt.traits(shared)) for one in compared]
    best = compared[likeness.index(max(likeness))]
    return Match(best, shared)


def _stands_in_for(request: Earlier, match: Match) -> bool:
    earlier = match.earlier
    extends = match.shared == len(earlier.prompt.blocks) and request.cached >= earlier.cached
    return extends and request.conversation == earlier.conversation


def _shared_blocks(one: Prompt, other: Prompt) -> int:
    pairs = enumerate(zip(one.block_ends, other.block_ends, strict=False))
    return next((index for index, (ours, theirs) in pairs if ours != theirs), min(len(one.blocks), len(other.blocks)))
