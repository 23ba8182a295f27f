"""A request as a cache sees it: blocks in render order, and the places where an entry can end."""

import functools
import hashlib
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypeAlias

from prefixlint.knowledge.models import Model

Tier: TypeAlias = Literal["tools", "system", "messages"]
TIERS: tuple[Tier, ...] = ("tools", "system", "messages")

BYTES_PER_TOKEN = 4
# Encoded media are billed by their pixels or pages, which their length says little about.
_MEDIA_TOKENS = 1500
_SETTING = "setting"


@dataclass(frozen=True)
class Block:
    tier: Tier
    path: str
    role: str
    value: object
    """The block's JSON, without markers."""
    media: bool = False

    @functools.cached_property
    def data(self) -> bytes:
        """What is compared. Keys stay in the order they were sent in."""
        text = json.dumps([self.role, self.value], ensure_ascii=False, separators=(",", ":"))
        return text.encode(errors="surrogatepass")

    @property
    def is_setting(self) -> bool:
        return self.role == _SETTING

    @property
    def tokens(self) -> int:
        if self.is_setting:
            return 0
        estimate = -(-len(self.data) // BYTES_PER_TOKEN)
        return min(estimate, _MEDIA_TOKENS) if self.media else estimate


def settings(tier: Tier, values: dict[str, object]) -> Block:
    """Return the settings that render ahead of a tier, so that a change loses it and all behind it."""
    return Block(tier, "", _SETTING, json.loads(json.dumps(values, sort_keys=True)))


class Stop(NamedTuple):
    """A prefix that an entry could hold."""

    digest: bytes
    tokens: int
    block: int


class Breakpoint(NamedTuple):
    stop: int
    ttl: str


class Scope(NamedTuple):
    """Requests share entries only within one scope."""

    model: str
    workspace: str | None
    cache_key: str = ""


class Rejection(NamedTuple):
    why: str
    rule: str


@dataclass
class Prompt:
    model: Model
    scope: Scope
    blocks: list[Block]
    breakpoints: list[Breakpoint] = field(default_factory=list)
    """Where it writes, in order."""
    lookups: set[int] = field(default_factory=set)
    """The stops at which it looks for an entry."""
    interval: int | None = None
    """The tokens between stops where matching is by tokens. Otherwise each block ends in a stop."""
    rejection: Rejection | None = None
    prewarm: bool = False
    partial: bool = False
    """The server holds the start of the conversation, so the log does not show the whole prompt."""
    notes: list[str] = field(default_factory=list)

    @functools.cached_property
    def block_ends(self) -> Sequence[Stop]:
        running, tokens, ends = hashlib.sha256(), 0, []
        for index, block in enumerate(self.blocks):
            running.update(block.data)
            tokens += block.tokens
            ends.append(Stop(running.digest(), tokens, index))
        return ends

    @functools.cached_property
    def stops(self) -> Sequence[Stop]:
        return self.block_ends if self.interval is None else list(self._intervals(self.interval))

    @property
    def tokens(self) -> int:
        return self.tokens_in(len(self.blocks))

    def tokens_in(self, blocks: int) -> int:
        return self.block_ends[blocks - 1].tokens if blocks else 0

    def _intervals(self, interval: int) -> Iterator[Stop]:
        running, goal = hashlib.sha256(), interval
        for index, block in enumerate(self.blocks):
            start, fed = self.tokens_in(index), 0
            while goal <= start + block.tokens:
                cut = len(block.data) if block.media else (goal - start) * BYTES_PER_TOKEN
                running.update(block.data[fed:cut])
                # A stop inside an image shares its bytes with the next, so the count tells them apart.
                yield Stop(running.digest() + goal.to_bytes(8, "big"), goal, index)
                fed, goal = cut, goal + interval
            running.update(block.data[fed:])
