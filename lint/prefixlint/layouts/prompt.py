"""A request as a framework holds it, before it is laid out: what hooks and options take and give."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from typing import NamedTuple

from prefixlint.requests.messages import content_of, role_of
from prefixlint.span import Span
from prefixlint.values.combine import concat, each, items_of
from prefixlint.values.kinds import EMPTY_TEXT, Const, Lazy, Record, Seq, Value
from prefixlint.values.lists import joined
from prefixlint.values.truth import is_nothing


class Prompt(NamedTuple):
    tools: Value
    system: tuple[Value, ...]
    messages: Value
    state: Mapping[Hashable, Lazy] = {}
    """What earlier hooks have stored for later ones."""
    contexts: tuple[Value, ...] = ()
    """What the runs are given for the hooks to read."""


def _content(value: Value) -> Value:
    return content_of(value) if role_of(value) == "system" else value


def system_text(prompt: Prompt) -> Value:
    def text(value: Value) -> Value:
        if isinstance(value, Seq):
            return joined(EMPTY_TEXT, value.items, lambda block: each(block, text))
        if isinstance(value, Record):
            inner = content_of(value)
            return EMPTY_TEXT if inner is value else each(inner, text)
        return EMPTY_TEXT if is_nothing(value) else value

    return concat([each(part, text) for part in prompt.system])


def system_message(prompt: Prompt, span: Span) -> Record:
    def blocks(content: Value) -> Value:
        if isinstance(content, Seq):
            return content
        return Seq((Record({"type": Lazy(Const("text")), "text": Lazy(content)}, span),))

    content = each(prompt.system[0], _content) if len(prompt.system) == 1 else system_text(prompt)
    fields = {
        "content": Lazy(content),
        "text": Lazy(lambda: system_text(prompt)),
        "content_blocks": Lazy(lambda: Seq(items_of(each(content, blocks)))),
    }
    return Record({**fields}, span, "SystemMessage")  # type: ignore[dict-item]
