"""OpenAI's Chat Completions and Responses APIs: breakpoints from GPT-5.6, and token intervals before it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from prefixlint.knowledge.models import Model
from prefixlint.replay.logged import Logged
from prefixlint.replay.prompt import Block, Breakpoint, Prompt, Rejection, Scope, Tier, settings
from prefixlint.replay.shapes import Json, content, record, records, string, without

_MARKER = "prompt_cache_breakpoint"
_LIFETIMES = ("30m", "12h")
_MOST_WRITES = 4
_FIRST_MARKERS_TRIED, _LATEST_MARKERS_TRIED, _EARLIER_MESSAGES_TRIED = 2, 50, 20
_TEXT = ("text", "input_text", "output_text")
_MEDIA = ("image_url", "input_image", "input_audio", "input_file", "file", "image")
_HOSTED = ("web_search", "file_search", "code_interpreter", "image_generation", "mcp", "tool_search", "shell")


class Item(NamedTuple):
    tier: Tier
    path: str
    role: str
    fields: Json


def render(logged: Logged, name: str, known: Model | None) -> Prompt:
    body = logged.request
    options = record(body.get("prompt_cache_options"), "prompt_cache_options")
    layout = _Layout(body, options)
    model = known or Model(name, "openai", "breakpoints" if options or layout.markers or _is_late(name) else "tokens")
    key = string(body.get("prompt_cache_key"), "prompt_cache_key")
    prompt = Prompt(model, Scope(model.name, logged.workspace, key), layout.blocks, hosts_tools=hosts_tools(body))
    prompt.prewarm = bool(options.get("prewarm"))
    prompt.partial = bool(body.get("previous_response_id") or body.get("conversation"))
    prompt.rejection = layout.refused[0] if layout.refused else None
    if model.matching == "tokens":
        prompt.match_by_tokens("10m" if body.get("prompt_cache_retention") in ("in_memory", "in-memory") else "24h")
    else:
        _place(prompt, layout, implicit=options.get("mode") != "explicit")
    return prompt


def _is_late(name: str) -> bool:
    version = re.search(r"gpt-(\d{1,2})(?:\.(\d{1,2}))?", name)
    return version is not None and (5, 6) <= (int(version[1]), int(version[2] or 0)) < (35, 0)  # Azure's gpt-35-turbo


def _place(prompt: Prompt, layout: "_Layout", *, implicit: bool) -> None:
    markers = layout.markers
    prompt.lookups = {marker.stop for marker in markers[:_FIRST_MARKERS_TRIED] + markers[-_LATEST_MARKERS_TRIED:]}
    prompt.breakpoints = markers[-_MOST_WRITES:]
    if implicit and layout.eligible:
        prompt.lookups.update(layout.eligible[-1 - _EARLIER_MESSAGES_TRIED :])
        prompt.lookups.update(end for end in layout.eligible[:1] if prompt.blocks[end].tier == "system")
        prompt.breakpoints = sorted([*markers[1 - _MOST_WRITES :], Breakpoint(layout.eligible[-1], layout.ttl)])
    # That is the guide's lookback. The SDK says "the latest 80 breakpoints, without a content-block lookback limit".
    reach = prompt.breakpoints[-1].stop if prompt.breakpoints else 0
    prompt.disputed_lookups = set(range(reach)) - prompt.lookups
    prompt.lookups |= prompt.disputed_lookups


class _Layout:
    def __init__(self, body: Json, options: Json) -> None:
        self.blocks = [settings("tools", _settings(body))]
        self.markers: list[Breakpoint] = []
        self.eligible: list[int] = []
        """The last block of each message at which the implicit breakpoint can be."""
        self.refused: list[Rejection] = []
        self.ttl = self._lifetime(options.get("ttl") or "30m", "prompt_cache_options.ttl")
        if self.ttl == "12h" and "messages" in body:
            self._refuse("prompt_cache_options.ttl must be 30m in Chat Completions, where only a marker takes 12h")

        for key in ("tools", "functions"):
            for path, tool in records(body.get(key), key):
                self._refuse_marker_on(tool, path)
                if not tool.get("defer_loading"):
                    self.blocks.append(Block("tools", path, "tool", tool))
        previous = ""
        for item in items_of(body):
            self._refuse_marker_on(item.fields, item.path)
            for block, part in blocks_of(item):
                self.blocks.append(block)
                if part.get(_MARKER) is not None:
                    self._add_marker(part[_MARKER], f"{block.path}.{_MARKER}")
            kind = "opening" if item.tier == "system" else item.role
            if kind in ("opening", "tool") and kind == previous:
                self.eligible.pop()
            if kind in ("opening", "tool", "user"):
                self.eligible.append(len(self.blocks) - 1)
            previous = kind

    def _add_marker(self, marker: object, path: str) -> None:
        if isinstance(marker, dict) and without(marker, "ttl") == {"mode": "explicit"}:
            ttl = self._lifetime(marker.get("ttl") or self.ttl, f"{path}.ttl")
            self.markers.append(Breakpoint(len(self.blocks) - 1, ttl))
        else:
            self._refuse(f'{path} must be {{"mode": "explicit"}}')

    def _lifetime(self, ttl: object, path: str) -> str:
        if ttl in _LIFETIMES:
            return str(ttl)
        self._refuse(f"{path} must be 30m or 12h")
        return "30m"

    def _refuse_marker_on(self, holder: Json, path: str) -> None:
        if holder.get(_MARKER) is not None:
            self._refuse(f"{path} has a marker, which only a part of a message's content can take")

    def _refuse(self, why: str) -> None:
        self.refused.append(Rejection(why, "invalid-cache-control"))


def items_of(body: Json) -> Iterator[Item]:
    """Only the system messages that open a request are its system text."""
    tier: Tier = "system"
    for path, fields in _listed(body):
        role = _role(fields, path)
        tier = tier if role in ("system", "developer") else "messages"
        yield Item(tier, path, role, fields)


def blocks_of(item: Item) -> Iterator[tuple[Block, Json]]:
    """Yield each block of a message, with the part that it came from and that may hold a marker."""
    tier, path, role, fields = item
    key = "output" if role == "tool" and isinstance(fields.get("output"), str | list) else "content"
    parts = content(fields.get(key), path if path in ("instructions", "input") else f"{path}.{key}")
    rest = without(fields, key, "role", "id", "status", "cache_control")
    if rest.get("type") == "message":
        del rest["type"]
    if rest or not parts:
        yield Block(tier, path, role, rest), {}
    for part_path, part in parts:
        value = without(part, _MARKER, "cache_control")
        if value.get("type") in _TEXT:
            value = {"type": "text", "text": value.get("text")}
        yield Block(tier, part_path, role, value, media=value.get("type") in _MEDIA), part


def hosts_tools(body: Json) -> bool:
    kinds = (str(tool.get("type")) for _, tool in records(body.get("tools"), "tools"))
    return "web_search_options" in body or any(kind.startswith(_HOSTED) for kind in kinds)


def _listed(body: Json) -> list[tuple[str, Json]]:
    items = []
    if instructions := string(body.get("instructions"), "instructions"):
        items.append(("instructions", {"role": "developer", "content": instructions}))
    if isinstance(body.get("input"), str):
        return [*items, ("input", {"role": "user", "content": body["input"]})]
    key = "messages" if "messages" in body else "input"
    return items + records(body.get(key), key)


def _role(item: Json, path: str) -> str:
    if role := string(item.get("role"), f"{path}.role"):
        return role
    return "tool" if str(item.get("type")).endswith("_output") else "assistant"


def _settings(body: Json) -> dict[str, object]:
    text, reasoning = record(body.get("text"), "text"), record(body.get("reasoning"), "reasoning")
    flat = ("response_format", "reasoning_effort", "verbosity", "context_management")
    return {
        **{key: body.get(key) for key in flat},
        "parallel_tool_calls": body.get("parallel_tool_calls") is not False,
        "service_tier": body.get("service_tier") or "auto",
        "text": {"format": text.get("format"), "verbosity": text.get("verbosity")},
        "reasoning": {"effort": reasoning.get("effort")},
    }
