"""Gemini's generateContent, on the wire or as the SDK's arguments, and its Interactions API.

No source gives the order of tools and system text, or the steps in which a prefix is matched.
"""

from collections.abc import Iterator

from prefixlint.knowledge.models import Model
from prefixlint.replay.logged import Logged
from prefixlint.replay.prompt import Block, Prompt, Scope, Tier
from prefixlint.replay.shapes import Json, first, record, records, string, without

_MEDIA = ("inlineData", "inline_data", "fileData", "file_data", "mime_type")
_DECLARATIONS = ("functionDeclarations", "function_declarations")
# Google Cloud says at most this, and usually less.
_LIFETIME = "24h"


def render(logged: Logged, name: str, known: Model | None) -> Prompt:
    body = {**logged.request, **record(logged.request.get("config"), "config")}
    model = known or Model(name, "gemini", "tokens")
    blocks: list[Block] = []
    hosted = False
    for path, tool in records(body.get("tools"), "tools"):
        key = next((key for key in _DECLARATIONS if tool.get(key)), None)
        hosted |= key is None and tool.get("type") != "function"
        declared = records(tool[key], f"{path}.{key}") if key else [(path, tool)]
        blocks += (Block("tools", inner_path, "tool", value) for inner_path, value in declared)
    for key in ("systemInstruction", "system_instruction"):
        blocks += _blocks("system", key, "system prompt", body.get(key))
    for key in ("contents", "input"):
        blocks += _blocks("messages", key, "user", body.get(key))

    prompt = Prompt(model, Scope(model.name, logged.workspace), blocks, best_effort=True, hosts_tools=hosted)
    prompt.partial = bool(first(body, "cachedContent", "cached_content", "previous_interaction_id"))
    prompt.match_by_tokens(_LIFETIME)
    return prompt


def _blocks(tier: Tier, path: str, role: str, value: object) -> Iterator[Block]:
    """The SDK takes a string, a part, a turn, or a list of any of them."""
    if isinstance(value, list):
        for index, item in enumerate(value):
            yield from _blocks(tier, f"{path}[{index}]", role, item)
    elif isinstance(value, str):
        yield Block(tier, path, role, {"text": value})
    elif held := record(value, path):
        key = next((key for key in ("parts", "content") if held.get(key) is not None), None)
        if key is None:
            yield Block(tier, path, role, without(held), media=any(held.get(kind) for kind in _MEDIA))
        else:
            yield from _blocks(tier, f"{path}.{key}", role if tier == "system" else _role(held, path), held[key])


def _role(turn: Json, path: str) -> str:
    is_reply = string(turn.get("role"), f"{path}.role") == "model" or turn.get("type") == "model_output"
    return "assistant" if is_reply else "user"
