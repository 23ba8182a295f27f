"""Turning an HTTP request of Anthropic's or OpenAI's SDK into a line of a log."""

import json
import re
from collections.abc import Mapping

from prefixlint.replay.replies import CHAT, MESSAGES, RESPONSES, Form
from prefixlint.replay.shapes import Json

# Bedrock and Vertex take the model in the path.
_ENDPOINTS = (
    (r"/v1/messages$", MESSAGES),
    (r"/model/(?P<model>.+)/invoke$", MESSAGES),
    (r"/models/(?P<model>(?!count-tokens)[^/]+):(?:rawPredict|streamRawPredict)$", MESSAGES),
    (r"/chat/completions$", CHAT),
    (r"/responses$", RESPONSES),
)


def recognise(method: str, path: str, headers: Mapping[str, str], content: bytes) -> tuple[Form, Json] | None:
    """Return the form of the reply and the log line, or None if this is not a request for a model's reply."""
    for pattern, form in _ENDPOINTS:
        if method == "POST" and (match := re.search(pattern, path)):
            body = {**match.groupdict(), **json.loads(content)}
            line: Json = {"request": body}
            if form is MESSAGES:
                sent = [beta.strip() for beta in headers.get("anthropic-beta", "").split(",") if beta.strip()]
                line["betas"] = sent or body.get("anthropic_beta", [])
            if workspace := headers.get("anthropic-workspace-id") or headers.get("openai-organization"):
                line["workspace"] = workspace
            return form, line
    return None


def counts_tokens(path: str) -> bool:
    return path.endswith(("/messages/count_tokens", "/responses/input_tokens"))
