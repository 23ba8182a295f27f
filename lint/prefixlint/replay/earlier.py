"""Recent requests, kept so that a miss can be set beside the request that it most resembles."""

from collections import OrderedDict
from typing import NamedTuple

from prefixlint.replay.prompt import Prompt

# These bound the memory that a log of any length needs.
_MOST_REQUESTS = 500
_MOST_BYTES = 32 * 2**20
# Blocks that open alike are taken to be versions of one block.
_OPENING_BYTES = 64


class Earlier(NamedTuple):
    line: int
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
        self._requests: OrderedDict[int, tuple[Earlier, int]] = OrderedDict()
        self._bytes = 0

    def closest(self, prompt: Prompt, conversation: str | None) -> Match | None:
        """Return the latest of the requests with the longest shared prefix. None stands for any conversation."""
        best, best_rank = None, (0, False)
        for earlier, _ in reversed(self._requests.values()):
            if conversation not in (None, earlier.conversation):
                continue
            shared = _shared_blocks(earlier.prompt, prompt, at_least=best_rank[0])
            if shared is None:
                continue
            rank = (shared, _opening(earlier.prompt, shared) == _opening(prompt, shared))
            if best is None or rank > best_rank:
                best, best_rank = Match(earlier, shared), rank
        return best

    def add(self, request: Earlier, closest: Match | None) -> None:
        if closest and _stands_in_for(request, closest):
            self._bytes -= self._requests.pop(closest.earlier.line)[1]
        size = sum(len(block.data) for block in request.prompt.blocks)
        self._requests[request.line] = (request, size)
        self._bytes += size
        while len(self._requests) > _MOST_REQUESTS or (self._bytes > _MOST_BYTES and len(self._requests) > 1):
            self._bytes -= self._requests.popitem(last=False)[1][1]


def _stands_in_for(request: Earlier, match: Match) -> bool:
    earlier = match.earlier
    extends = match.shared == len(earlier.prompt.blocks) and request.cached >= earlier.cached
    return extends and request.conversation == earlier.conversation


def _shared_blocks(one: Prompt, other: Prompt, at_least: int) -> int | None:
    ours, theirs = one.block_ends, other.block_ends
    limit, shared = min(len(ours), len(theirs)), at_least
    if shared > limit or (shared and ours[shared - 1].digest != theirs[shared - 1].digest):
        return None
    while shared < limit and ours[shared].digest == theirs[shared].digest:
        shared += 1
    return shared


def _opening(prompt: Prompt, index: int) -> bytes:
    return prompt.blocks[index].data[:_OPENING_BYTES] if index < len(prompt.blocks) else b""
