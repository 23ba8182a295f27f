"""How a prompt's tokens were billed, as predicted or as a provider reported it."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

from prefixlint.replay.shapes import Json, Malformed, first, record, records

Keys = tuple[str, ...]

# Mistral's, DeepSeek's, Moonshot's and LiteLLM's names, beside OpenAI's total.
_OTHERS_READ = ("num_cached_tokens", "prompt_cache_hit_tokens", "cached_tokens", "cache_read_input_tokens")
_OTHERS_WRITTEN = ("cache_creation_input_tokens",)
# On the wire, in the SDK, and in the Interactions API.
_GEMINI_TOTAL = ("promptTokenCount", "prompt_token_count", "total_input_tokens")
_GEMINI_READ = ("cachedContentTokenCount", "cached_content_token_count", "total_cached_tokens")


@dataclass(frozen=True)
class Tokens:
    read: int = 0
    written: int = 0
    uncached: int = 0
    lifetimes: Mapping[str, int] = field(default_factory=dict)
    """How `written` splits between lifetimes, as far as that is known."""

    @property
    def total(self) -> int:
        return self.read + self.written + self.uncached

    def __add__(self, other: "Tokens") -> "Tokens":
        lifetimes = Counter(self.lifetimes) + Counter(other.lifetimes)
        return Tokens(self.read + other.read, self.written + other.written, self.uncached + other.uncached, lifetimes)


@dataclass(frozen=True)
class Usage:
    tokens: Tokens
    server_tools: bool = False
    """The server ran a tool or compacted, so the counts cover several passes over a prompt that changed there."""
    first_pass: Tokens | None = None
    """The counts for the prompt as it was sent, where several passes are itemised."""


def read_usage(usage: Json) -> Usage:
    """Read the `usage` of a reply from any provider, or from a gateway that speaks OpenAI's form."""
    tokens = _tokens(usage)
    passes = [step for _, step in records(usage.get("iterations"), "usage.iterations")]
    # Anthropic leaves compaction out of the totals. An advisor is another model, with a prompt that no log shows.
    for step in passes:
        if step.get("type") == "compaction":
            tokens += _anthropic(step)
    ran = any(record(usage.get("server_tool_use"), "usage.server_tool_use").values())
    grew = first(usage, "toolUsePromptTokenCount", "tool_use_prompt_token_count", "total_tool_use_tokens")
    itemised = len(passes) > 1 and passes[0].get("type") == "message"
    return Usage(tokens, ran or bool(grew) or len(passes) > 1, _anthropic(passes[0]) if itemised else None)


def traced_usage(counts: Json, total: Keys, read: Keys, written: Keys) -> Usage | None:
    """Read a tracer's own counts, each under any of several keys."""
    if first(counts, *total) is None:
        return None
    whole, cached = count(counts, *total), Tokens(count(counts, *read), count(counts, *written))
    # The conventions put cached tokens in the total. Some tracers pass on Anthropic's, which has none of them.
    return Usage(cached + Tokens(uncached=whole - cached.total if whole >= cached.total else whole))


def lifetimes_in(counts: Json, prefix: str = "") -> dict[str, int]:
    return {ttl: count(counts, f"{prefix}ephemeral_{ttl}_input_tokens") for ttl in ("5m", "1h")}


def count(counts: Json, *keys: str) -> int:
    """Return the count under the first of these keys that has one."""
    for key in keys:
        value = counts.get(key) or 0
        if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value < 1e12 or value % 1:
            raise Malformed(f"`{key}` in `usage` must be a count of tokens")
        if value:
            return int(value)
    return 0


def _tokens(usage: Json) -> Tokens:
    if "inputTokens" in usage:
        return _bedrock(usage)
    if "prompt_tokens" in usage:
        return _openai(usage, "prompt_tokens")
    if usage.get("input_tokens_details") is not None:
        return _openai(usage, "input_tokens")
    if "input_tokens" in usage:
        return _anthropic(usage)
    if any(key in usage for key in _GEMINI_TOTAL):
        read = count(usage, *_GEMINI_READ)
        return Tokens(read, 0, max(0, count(usage, *_GEMINI_TOTAL) - read))
    raise Malformed("`usage` has no `input_tokens`, `prompt_tokens`, `inputTokens` or `promptTokenCount`")


def _anthropic(usage: Json) -> Tokens:
    return Tokens(
        count(usage, "cache_read_input_tokens"),
        count(usage, "cache_creation_input_tokens"),
        count(usage, "input_tokens"),
        lifetimes_in(record(usage.get("cache_creation"), "usage.cache_creation")),
    )


def _bedrock(usage: Json) -> Tokens:
    details = records(usage.get("cacheDetails"), "usage.cacheDetails")
    lifetimes = {str(detail.get("ttl")): count(detail, "inputTokens") for _, detail in details}
    # Nova's own body has the longer names.
    read = count(usage, "cacheReadInputTokens", "cacheReadInputTokenCount")
    written = count(usage, "cacheWriteInputTokens", "cacheWriteInputTokenCount") or sum(lifetimes.values())
    return Tokens(read, written, count(usage, "inputTokens"), lifetimes)


def _openai(usage: Json, total: str) -> Tokens:
    details = record(usage.get(f"{total}_details"), f"usage.{total}_details")
    read = count(details, "cached_tokens") or count(usage, *_OTHERS_READ)
    written = count(details, "cache_write_tokens", "cache_creation_tokens") or count(usage, *_OTHERS_WRITTEN)
    split = record(details.get("cache_write_tokens_details"), f"usage.{total}_details.cache_write_tokens_details")
    lifetimes = {ttl: count(split, f"ttl_{ttl}_tokens") for ttl in ("30m", "12h")}
    lifetimes |= lifetimes_in(record(details.get("cache_creation_token_details"), "cache_creation_token_details"))
    # OpenAI's total includes what was read and written. Gateways to Claude have left out the writes, or both.
    whole = count(usage, total)
    uncached = next(rest for rest in (whole - read - written, whole - read, whole) if rest >= 0)
    return Tokens(read, written, uncached, lifetimes)
