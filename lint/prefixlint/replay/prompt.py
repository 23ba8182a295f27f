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
_LONGEST_KEPT = 50_000
_COMPACT = json.JSONEncoder(ensure_ascii=False, check_circular=False, separators=(",", ":"))
_SORTED = json.JSONEncoder(check_circular=False, sort_keys=True)
# Where the interval is not documented, the unit that OpenAI reports usage in stands in for it.
_DEFAULT_INTERVAL = 128
_EDGE_BYTES, _EDGE_SENTENCES, _EDGE_SPAN, _SHORTEST_TRAIT = 64, 6, 1000, 20


def _data(role: str, value: object) -> bytes:
    return _COMPACT.encode([role, value]).encode(errors="surrogatepass")


@functools.lru_cache(maxsize=256)
def _text_data(role: str, text: str) -> bytes:
    """A system prompt and a history are sent over and over."""
    return _data(role, {"type": "text", "text": text})


@dataclass(slots=True)
class Block:
    tier: Tier
    path: str
    role: str
    value: object
    """The block's JSON, without markers."""
    media: bool = False
    data: bytes = field(init=False)
    """What is compared. Keys stay in the order they were sent in."""
    tokens: int = field(init=False)

    def __post_init__(self) -> None:
        is_text = (
            isinstance(self.value, dict) and tuple(self.value) == ("type", "text") and self.value["type"] == "text"
        )
        if is_text and (text := self.text):
            self.data = _text_data(self.role, text) if len(text) < _LONGEST_KEPT else _data(self.role, self.value)
        else:
            self.data = _data(self.role, self.value)
        estimate = 0 if self.is_setting else -(-len(self.data) // BYTES_PER_TOKEN)
        self.tokens = min(estimate, _MEDIA_TOKENS) if self.media else estimate

    @property
    def text(self) -> str:
        """Empty for a block that is not plain text."""
        text = self.value.get("text") if isinstance(self.value, dict) else None
        return text if isinstance(text, str) else ""

    @property
    def is_setting(self) -> bool:
        return self.role == _SETTING


def settings(tier: Tier, values: dict[str, object]) -> Block:
    """Return the settings that render ahead of a tier, so that a change loses it and all behind it."""
    return _settings(tier, _SORTED.encode(values))


@functools.lru_cache(maxsize=64)
def _settings(tier: Tier, text: str) -> Block:
    return Block(tier, "", _SETTING, json.loads(text))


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
    disputed_lookups: set[int] = field(default_factory=set)
    """Those of them that sources disagree on."""
    interval: int | None = None
    """The tokens between stops where matching is by tokens. Otherwise each block ends in a stop."""
    rejection: Rejection | None = None
    prewarm: bool = False
    partial: bool = False
    """The server holds the start of the conversation, so the log does not show the whole prompt."""
    hides_markers: bool = False
    """Its breakpoints are assumed, because the log does not show the real ones."""
    best_effort: bool = False
    """The provider promises no hit."""
    hosts_tools: bool = False
    """The server may run a tool, whose definition and results are tokens that the request does not show."""
    notes: list[str] = field(default_factory=list)
    """What limits the judgement of it, in words that other requests may share."""
    _traits: dict[int, frozenset[int]] = field(default_factory=dict)

    def match_by_tokens(self, ttl: str) -> None:
        self.interval = self.model.interval or _DEFAULT_INTERVAL
        self.lookups = set(range(len(self.stops)))
        self.breakpoints = [Breakpoint(stop, ttl) for stop in range(len(self.stops))]

    @functools.cached_property
    def has_history(self) -> bool:
        return any(block.role == "assistant" for block in self.blocks)

    def traits(self, index: int) -> frozenset[int]:
        """Return hashes that two versions of one prompt are likely to share, though they differ at this block."""
        if index not in self._traits:
            data = self.blocks[index].data if index < len(self.blocks) else b""
            edges = data if len(data) < 2 * _EDGE_SPAN else data[:_EDGE_SPAN] + data[-_EDGE_SPAN:]
            sentences = edges.replace(b"\\n", b". ").split(b". ")
            some = (
                *sentences[:_EDGE_SENTENCES],
                *sentences[-_EDGE_SENTENCES:],
                data[:_EDGE_BYTES],
                data[-_EDGE_BYTES:],
            )
            behind = [block.data for block in self.blocks[index + 1 :] if not block.is_setting][:2]
            self._traits[index] = frozenset(hash(part) for part in (*some, *behind) if len(part) >= _SHORTEST_TRAIT)
        return self._traits[index]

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

    @functools.cached_property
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
