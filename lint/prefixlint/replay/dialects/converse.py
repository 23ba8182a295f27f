"""Amazon Bedrock's Converse API, and Nova's InvokeModel body, which differs only in where a checkpoint sits."""

from prefixlint.knowledge.models import Model
from prefixlint.replay.dialects.markers import LIFETIMES, Marker, place, refusals
from prefixlint.replay.logged import Logged
from prefixlint.replay.prompt import Block, Prompt, Rejection, Scope, Tier, settings
from prefixlint.replay.shapes import Json, record, records, string, without

_MEDIA = ("image", "video", "audio")


def render(logged: Logged, name: str, known: Model | None) -> Prompt:
    body = logged.request
    model = known or Model(name, "anthropic", "breakpoints")
    layout = _Layout(body, model)
    # Bedrock shares one cache across an organization.
    prompt = Prompt(model, Scope(model.name, None), layout.blocks)
    refused = [*layout.refused, *refusals(layout.markers)]
    prompt.rejection = refused[0] if refused else None
    place(prompt, layout.markers)
    if not layout.markers:
        prompt.notes.append("Bedrock may cache without a checkpoint, at best effort. That is not modelled.")
    return prompt


class _Layout:
    def __init__(self, body: Json, model: Model) -> None:
        self.blocks: list[Block] = []
        self.markers: list[Marker] = []
        self.refused: list[Rejection] = []
        self._model = model
        self._is_converse = "modelId" in body

        config = record(body.get("toolConfig"), "toolConfig")
        extra = record(body.get("additionalModelRequestFields"), "additionalModelRequestFields")
        choice: dict[str, object] = {"toolConfig": {"toolChoice": config.get("toolChoice") or {"auto": {}}}}
        if model.provider == "bedrock":  # Nova loses everything to it, and Claude only the messages
            self.blocks.append(settings("tools", choice))
        for path, tool in records(config.get("tools"), "toolConfig.tools"):
            self._add("tools", path, "tool", tool)
        for path, part in records(body.get("system"), "system"):
            self._add("system", path, "system prompt", part)
        parts = [
            (part_path, string(message.get("role"), f"{path}.role"), part)
            for path, message in records(body.get("messages"), "messages")
            for part_path, part in records(message.get("content"), f"{path}.content")
        ]
        chosen = {
            **choice,
            "outputConfig": {"effort": record(body.get("outputConfig"), "outputConfig").get("effort") or "high"},
            "images": any("image" in part for _, _, part in parts),
            "additionalModelRequestFields": {key: extra.get(key) for key in ("thinking", "output_config")},
        }
        self.blocks.append(settings("messages", chosen))
        for path, role, part in parts:
            self._add("messages", path, role, part)

    def _add(self, tier: Tier, path: str, role: str, part: Json) -> None:
        value = without(part, "cachePoint")
        if value:
            self.blocks.append(Block(tier, path, role, value, media=any(kind in value for kind in _MEDIA)))
        if "cache_control" in part:
            self._refuse(f"{path} has `cache_control`, where Bedrock takes a `cachePoint` element")
        result = record(part.get("toolResult"), f"{path}.toolResult")
        for inner_path, inner in records(result.get("content"), f"{path}.toolResult.content"):
            if "cachePoint" in inner:
                self._refuse(f"{inner_path} is a checkpoint inside a tool result; it belongs after the result")
        if part.get("cachePoint") is None:
            return
        if value and self._is_converse:
            self._refuse(f"{path} holds a `cachePoint` beside its content; it must be an element of its own")
        if tier == "tools" and self._model.provider == "bedrock":
            self._refuse(f"{path} is a checkpoint among the tools, which {self._model.name} does not take")
        self._add_checkpoint(path, part["cachePoint"])

    def _add_checkpoint(self, path: str, point: object) -> None:
        lifetimes = ("5m",) if self._model.provider == "bedrock" else tuple(self._model.writes) or LIFETIMES
        if not isinstance(point, dict) or without(point, "ttl") != {"type": "default"}:
            self._refuse(f'{path}.cachePoint must be {{"type": "default"}}')
        elif (ttl := point.get("ttl") or "5m") not in lifetimes:
            self._refuse(f"{path}.cachePoint.ttl must be {' or '.join(lifetimes)}")
        elif covered := [index for index, block in enumerate(self.blocks) if not block.is_setting]:
            self.markers.append(Marker(covered[-1], ttl, path))

    def _refuse(self, why: str) -> None:
        self.refused.append(Rejection(why, "invalid-cache-control"))
