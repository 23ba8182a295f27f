"""How a prompt's tokens were billed, as predicted or as a provider reported it."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from prefixlint.replay.shapes import Json, Malformed, record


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


@dataclass(frozen=True)
class Usage:
    tokens: Tokens
    server_tools: bool
    """A server tool ran, so the counts cover several passes over a prompt that grew on the server."""


def read_usage(usage: Json) -> Usage:
    """Read the `usage` of a reply from Anthropic, OpenAI (either API) or Bedrock Converse."""
    ran = record(usage.get("server_tool_use"), "usage.server_tool_use")
    return Usage(_tokens(usage), server_tools=any(ran.values()))


def _tokens(usage: Json) -> Tokens:
    if "inputTokens" in usage:
        keys = ("cacheReadInputTokens", "cacheWriteInputTokens", "inputTokens")
        return Tokens(_count(usage, keys[0]), _count(usage, keys[1]), _count(usage, keys[2]))
    if "prompt_tokens" in usage:
        return _openai(usage, "prompt_tokens")
    if "input_tokens_details" in usage:
        return _openai(usage, "input_tokens")
    if "input_tokens" not in usage:
        raise Malformed("`usage` has no `input_tokens`, `prompt_tokens` or `inputTokens`")
    split = record(usage.get("cache_creation"), "usage.cache_creation")
    return Tokens(
        _count(usage, "cache_read_input_tokens"),
        _count(usage, "cache_creation_input_tokens"),
        _count(usage, "input_tokens"),
        {ttl: _count(split, f"ephemeral_{ttl}_input_tokens") for ttl in ("5m", "1h")},
    )


def _openai(usage: Json, total: str) -> Tokens:
    details = record(usage.get(f"{total}_details"), f"usage.{total}_details")
    split = record(details.get("cache_write_tokens_details"), f"usage.{total}_details.cache_write_tokens_details")
    read, written = _count(details, "cached_tokens"), _count(details, "cache_write_tokens")
    # Unlike the others', OpenAI's total includes what was read and written.
    uncached = _count(usage, total) - read - written
    if uncached < 0:
        raise Malformed(f"`usage.{total}` is less than the tokens read and written, which it includes")
    return Tokens(read, written, uncached, {ttl: _count(split, f"ttl_{ttl}_tokens") for ttl in ("30m", "12h")})


def _count(counts: Json, key: str) -> int:
    value = counts.get(key) or 0
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value < 1e12 or value % 1:
        raise Malformed(f"`{key}` in `usage` must be a count of tokens")
    return int(value)
