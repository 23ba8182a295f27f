"""One HTTP request with its reply, which is what cassettes and HAR files hold."""

import hashlib
import re
from collections.abc import Iterable
from typing import NamedTuple

from prefixlint.replay.endpoints import Endpoint, recognise
from prefixlint.replay.logged import Logged
from prefixlint.replay.logs.replies import as_json, inflated, usage_in
from prefixlint.replay.shapes import Json
from prefixlint.replay.skips import Skip

_BETA = re.compile(r"[a-z][a-z0-9-]{2,60}-20\d\d-\d\d-\d\d")


class Exchange(NamedTuple):
    method: object
    url: str
    headers: Iterable[tuple[object, object]]
    body: object
    status: object
    reply: object


def read(exchange: Exchange) -> Logged:
    # The query may hold a key.
    path = re.sub(r"^\w+://[^/]*", "", re.split(r"[?#]", exchange.url)[0])
    if re.search(r"embed[^/]*(?:/invoke)?$", path, re.IGNORECASE):
        raise Skip("embeddings", "a request for embeddings")
    other = Skip("other-url", "a request to a URL that is no chat API")
    if str(exchange.method).upper() != "POST":
        raise other
    body, usage = as_json(inflated(exchange.body)), usage_in(exchange.reply)
    endpoint = recognise(path)
    if endpoint is None:
        # A proxy may have paths of its own, and a cassette may hide them.
        is_chat = isinstance(body, dict) and ("messages" in body or "contents" in body or _is_response(body, exchange))
        if not (usage and is_chat):
            raise other
        endpoint = Endpoint(None, None, False)
    if isinstance(exchange.status, int) and not 200 <= exchange.status < 300:
        raise Skip("failed", f"the reply has the status {exchange.status}")
    if not isinstance(body, dict):
        raise Skip("no-content", "the request's body was not saved")
    if endpoint.model and not body.get("model"):
        body = {**body, "modelId" if endpoint.api == "converse" else "model": endpoint.model}
    headers = {str(name).lower(): str(value) for name, value in exchange.headers}
    workspace = headers.get("anthropic-workspace-id") or headers.get("openai-organization")
    betas = _BETA.findall(headers.get("anthropic-beta", "") or str(body.get("anthropic_beta", "")))
    return Logged(
        body,
        endpoint.api,
        usage=usage,
        # Only whether two are the same matters, so the header itself is not kept.
        workspace=hashlib.sha256(ascii(workspace).encode()).hexdigest()[:8] if workspace else None,
        betas=tuple(betas) or None,
    )


def _is_response(body: Json, exchange: Exchange) -> bool:
    return "input" in body and "output_tokens" in str(inflated(exchange.reply))
