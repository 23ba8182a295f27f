"""Which API a URL belongs to."""

import re
from typing import NamedTuple
from urllib.parse import unquote

from prefixlint.replay.logged import Api

# Bedrock, Vertex and Azure take the model in the path. What InvokeModel takes depends on the model.
_ENDPOINTS: tuple[tuple[str, Api | None], ...] = (
    (r"/v1/messages$", "messages"),
    (r"/model/(?P<model>.+)/invoke(?P<stream>-with-response-stream)?$", None),
    (r"/model/(?P<model>.+)/converse(?P<stream>-stream)?$", "converse"),
    (r"/anthropic/models/(?P<model>(?!count-tokens)[^/]+):(?:rawPredict|streamRawPredict)$", "messages"),
    (r"/(?P<model>[^/]+):(?:generateContent|streamGenerateContent)$", "gemini"),
    (r"/v1\w*/interactions$", "gemini"),
    (r"(?:/deployments/(?P<model>[^/]+))?/chat/completions$", "chat"),
    (r"/responses$", "responses"),
)


class Endpoint(NamedTuple):
    api: Api | None
    model: str | None
    frames: bool
    """The reply is a stream of AWS event frames."""


def recognise(path: str) -> Endpoint | None:
    for pattern, api in _ENDPOINTS:
        if match := re.search(pattern, unquote(path).rstrip("/")):
            return Endpoint(api, match.groupdict().get("model"), bool(match.groupdict().get("stream")))
    return None
