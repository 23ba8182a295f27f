"""Claude and Nova through OpenAI's APIs, as OpenRouter and LiteLLM serve them.

The gateway rewrites the body and mends what it can, so no request is called rejected.
"""

from prefixlint.knowledge.models import Model
from prefixlint.replay.dialects.markers import Marker, place
from prefixlint.replay.dialects.openai import blocks_of, hosts_tools, items_of
from prefixlint.replay.logged import Logged
from prefixlint.replay.prompt import Block, Prompt, Scope, settings
from prefixlint.replay.shapes import Json, dig, records, without


def render(logged: Logged, name: str, known: Model | None) -> Prompt:
    body = logged.request
    model = known or Model(name, "anthropic", "breakpoints")
    blocks: list[Block] = []
    markers: list[Marker] = []

    def mark(marker: object) -> None:
        if marker and blocks and not blocks[-1].is_setting:
            markers.append(Marker(len(blocks) - 1, "1h" if dig(marker, "ttl") == "1h" else "5m", blocks[-1].path))

    for path, tool in records(body.get("tools"), "tools"):
        value = without(tool, "cache_control")
        if isinstance(tool.get("function"), dict):
            value["function"] = without(tool["function"], "cache_control")
        if not tool.get("defer_loading"):
            blocks.append(Block("tools", path, "tool", value))
            mark(tool.get("cache_control") or dig(tool, "function", "cache_control"))
    pending: Block | None = settings("messages", _settings(body))
    for item in items_of(body):
        if pending and item.tier == "messages":
            blocks.append(pending)
            pending = None
        for block, part in blocks_of(item):
            if "cachePoint" not in part:
                blocks.append(block)
            mark(part.get("cache_control") or part.get("cachePoint"))
        mark(item.fields.get("cache_control"))
    mark(body.get("cache_control"))

    prompt = Prompt(model, Scope(model.name, logged.workspace), blocks, hosts_tools=hosts_tools(body))
    prompt.partial = bool(body.get("previous_response_id"))
    results = (index for index in range(1, len(blocks)) if blocks[index - 1].role == blocks[index].role == "tool")
    place(prompt, markers, frozenset(index for index in results if blocks[index].tier == "messages"))
    return prompt


def _settings(body: Json) -> dict[str, object]:
    keys = ("thinking", "reasoning", "reasoning_effort", "response_format")
    return {"tool_choice": body.get("tool_choice") or "auto", **{key: body.get(key) for key in keys}}
