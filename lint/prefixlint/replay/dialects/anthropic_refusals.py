"""Pre-warms and mid-conversation changes that the Messages API refuses."""

from collections.abc import Iterator

from prefixlint.knowledge.models import Model
from prefixlint.replay.logged import Logged
from prefixlint.replay.prompt import Rejection
from prefixlint.replay.shapes import Json, content, record, records

_INLINE_TOOLS = "inline-tools-2026-09-15"
_TOOL_CHANGES = ("mid-conversation-tool-changes-2026-07-01", _INLINE_TOOLS)
_CLEAR_AT = ("mid-conversation-system-clear-at-2026-08-21",)
_EFFORT_CHANGES = ("mid-conversation-output-config-2026-07-01",)


def of(logged: Logged, model: Model | None) -> Iterator[Rejection]:
    if logged.request.get("max_tokens") == 0:
        for option in _options_against_prewarming(logged.request):
            yield Rejection(f"`max_tokens=0` cannot go with {option}", "invalid-prewarm")
    messages = records(logged.request.get("messages"), "messages")
    for index, (path, message) in enumerate(messages):
        if message.get("role") != "system":
            continue
        if message.get("content") and index == 0 and "thread" not in logged.request:
            why = f"{path} is a system message, which cannot come first; the system prompt goes in `system`"
            yield Rejection(why, "unsupported-escape-hatch")
        for feature, words, betas in _features_used(message, path):
            if model and feature not in model.features | model.disputed:
                yield Rejection(f"{path} is {words}, which {model.name} does not take", "unsupported-escape-hatch")
            elif betas and logged.betas is not None and not set(betas) & set(logged.betas):
                yield Rejection(f"{path} is {words}, which needs the beta {betas[0]}", "unsupported-escape-hatch")


def _options_against_prewarming(body: Json) -> Iterator[str]:
    if body.get("stream"):
        yield "streaming"
    if record(body.get("thinking"), "thinking").get("type") == "enabled":
        yield "a thinking budget"
    if record(body.get("output_config"), "output_config").get("format"):
        yield "`output_config.format`"
    if record(body.get("tool_choice"), "tool_choice").get("type") in ("tool", "any"):
        yield "a `tool_choice` that forces a tool"
    if body.get("compaction"):
        yield "`compaction`"


def _features_used(message: Json, path: str) -> Iterator[tuple[str, str, tuple[str, ...]]]:
    """Yield each feature that a system message uses, its name in a sentence, and the betas that switch it on."""
    yield "system-messages", "a system message", ()
    if message.get("clear_at") is not None:
        yield "clear-at", "a `clear_at` message", _CLEAR_AT
    if message.get("output_config") is not None:
        yield "effort-changes", "an effort change", _EFFORT_CHANGES
    for part_path, part in content(message.get("content"), f"{path}.content"):
        if part.get("type") in ("tool_addition", "tool_removal"):
            defines = record(part.get("tool"), f"{part_path}.tool").get("type") == "tool_definition"
            yield "tool-changes", "a tool change", (_INLINE_TOOLS,) if defines else _TOOL_CHANGES
