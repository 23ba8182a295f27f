"""Calls that look as if they send a prompt, whatever they lead to."""

import ast
import re

from prefixlint.flow.occurrences import Occurrence
from prefixlint.source.module import last_name

_SENDS = re.compile(r"(?i)chat|complet|generat|llm|invoke|stream|infer|respon[sd]|^_?a?(?:call|create|send|query|ask)$")
_ONLY_OBSERVES = re.compile(r"(?i)event|emit|(?<![a-z])(?:log|on)_|trac(?:e|ing)|span$|count|estimat|callback|error")
_TAKES_PART = re.compile("Agent|Assistant|Bot|Request|Prompt|Context|Conversation|Session|Input|Param|Runner|Loop")
_MESSAGE_KEYS = ("messages", "input", "contents")


def names_a_sender(name: str) -> bool:
    return bool(_SENDS.search(name)) and not only_observes(name)


def only_observes(name: str) -> bool:
    """Say whether a call that is given a prompt, by its name, logs or measures it."""
    return bool(_ONLY_OBSERVES.search(name))


def is_sending(call: ast.Call) -> bool:
    """Such a call is laid out in its own right, so nothing that it leads to need look behind it."""
    keywords = {keyword.arg for keyword in call.keywords}
    return "messages" in keywords and (names_a_sender(last_name(call)) or "system" in keywords)


def only_keeps(name: str) -> bool:
    """Say whether a call makes an object that, by its name, is a record of a conversation and not a part of one."""
    return name[:1].isupper() and not names_a_sender(name) and not _TAKES_PART.search(name)


def messages_given(occurrence: Occurrence) -> ast.expr | None:
    """Return the expression that a call or a dict gives for the messages."""
    match occurrence.node:
        case ast.Call(args=[ast.Name(id="messages") as first, *_]):
            return first
        case ast.Call(keywords=keywords):
            return next((keyword.value for keyword in keywords if keyword.arg in _MESSAGE_KEYS), None)
        case ast.Dict(keys=keys, values=values):
            pairs = zip(keys, values, strict=True)
            return next((value for key, value in pairs if getattr(key, "value", None) in _MESSAGE_KEYS), None)
    return None
