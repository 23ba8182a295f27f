"""Turning an SDK's HTTP request into a line of a log."""

import json
from collections.abc import Mapping
from typing import NamedTuple

from prefixlint.replay import endpoints
from prefixlint.replay.recording.replies import CHAT, CONVERSE, MESSAGES, RESPONSES, Form
from prefixlint.replay.shapes import Json

_FORMS = {"messages": MESSAGES, "chat": CHAT, "responses": RESPONSES, "converse": CONVERSE}


class Request(NamedTuple):
    method: str
    path: str
    headers: Mapping[str, str]
    content: bytes


class Response(NamedTuple):
    status: int
    content: bytes
    content_type: str = "application/json"

    @classmethod
    def of(cls, status: int, body: Json) -> "Response":
        return cls(status, json.dumps(body).encode())


class Call(NamedTuple):
    form: Form
    line: Json
    frames: bool
    """The reply is a stream of AWS event frames."""


def recognise(request: Request) -> Call | None:
    """Return None for anything but a request for a model's reply, in an API that has a made-up one."""
    endpoint = endpoints.recognise(request.path) if request.method == "POST" else None
    if endpoint is None or endpoint.api == "gemini":
        return None
    named = {"modelId" if endpoint.api == "converse" else "model": endpoint.model} if endpoint.model else {}
    body = {**named, **json.loads(request.content)}
    if endpoint.api is None and "anthropic_version" not in body:
        return None
    api, headers = endpoint.api or "messages", request.headers
    line: Json = {"request": body, "api": api}
    if api == "messages":
        sent = [beta.strip() for beta in headers.get("anthropic-beta", "").split(",") if beta.strip()]
        line["betas"] = sent or body.get("anthropic_beta", [])
    if workspace := headers.get("anthropic-workspace-id") or headers.get("openai-organization"):
        line["workspace"] = workspace
    return Call(_FORMS[api], line, endpoint.frames)


def counts_tokens(path: str) -> bool:
    return path.endswith(("/messages/count_tokens", "/responses/input_tokens"))
