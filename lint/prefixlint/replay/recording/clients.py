"""Putting the recorder under the HTTP libraries that SDKs send with."""

import contextlib
import importlib
import importlib.util
import io
from collections.abc import Awaitable, Callable, Iterator
from types import ModuleType
from typing import Any, NamedTuple
from unittest import mock
from urllib.parse import urlsplit

from prefixlint.replay import endpoints
from prefixlint.replay.recording.calls import Request, Response

# Current SDKs send with httpx2, and earlier ones with httpx.
_HTTP_LIBRARIES = ("httpx2", "httpx")
# LiteLLM, httpx-aiohttp and both SDKs each have a class of this name. It is not imported, since LiteLLM fetches a
# table when it is.
_AIOHTTP_TRANSPORT = "AiohttpTransport"


class Server(NamedTuple):
    answer: Callable[[Request], Response]
    answer_async: Callable[[Request], Awaitable[Response]]

    def transport(self, library: ModuleType) -> Any:
        def handle(request: Any) -> Any:
            return _response(library, self.answer(_request(request)))

        return library.MockTransport(handle)

    def async_transport(self, library: ModuleType) -> Any:
        async def handle(request: Any) -> Any:
            return _response(library, await self.answer_async(_request(request)))

        return library.MockTransport(handle)


def http_libraries() -> list[ModuleType]:
    return [importlib.import_module(name) for name in _HTTP_LIBRARIES if importlib.util.find_spec(name)]


@contextlib.contextmanager
def intercepted(server: Server) -> Iterator[None]:
    patches = [patch for library in http_libraries() for patch in _httpx_patches(library, server)]
    if importlib.util.find_spec("botocore"):
        patches.append(_botocore_patch(server))
    if not patches:
        raise ModuleNotFoundError("the recorder needs the `anthropic`, the `openai` or the `boto3` package")
    with contextlib.ExitStack() as stack:
        for patch in patches:
            stack.enter_context(patch)
        yield


def _httpx_patches(library: ModuleType, server: Server) -> Iterator[Any]:
    transport, async_transport = server.transport(library), server.async_transport(library)
    choose = library.AsyncClient._transport_for_url

    def chosen(client: object, url: object) -> Any:
        own = choose(client, url)
        return async_transport if any(kind.__name__ == _AIOHTTP_TRANSPORT for kind in type(own).__mro__) else own

    yield mock.patch.object(library.HTTPTransport, "handle_request", transport.handle_request)
    yield mock.patch.object(library.AsyncHTTPTransport, "handle_async_request", async_transport.handle_async_request)
    yield mock.patch.object(library.AsyncClient, "_transport_for_url", chosen)


def _request(request: Any) -> Request:
    return Request(request.method, request.url.path, request.headers, request.content)


def _response(library: ModuleType, response: Response) -> Any:
    return library.Response(response.status, content=response.content, headers={"content-type": response.content_type})


def _botocore_patch(server: Server) -> Any:
    session = importlib.import_module("botocore.httpsession").URLLib3Session
    send = session.send

    def answer(self: object, request: Any) -> Any:
        path = urlsplit(request.url).path
        if not path.startswith("/model/") or endpoints.recognise(path) is None:
            return send(self, request)
        body = request.body.read() if hasattr(request.body, "read") else request.body or b""
        response = server.answer(Request(request.method, path, {}, body.encode() if isinstance(body, str) else body))
        headers = {"content-type": response.content_type, "content-length": str(len(response.content))}
        raw = importlib.import_module("urllib3").HTTPResponse(io.BytesIO(response.content), preload_content=False)
        return importlib.import_module("botocore.awsrequest").AWSResponse(request.url, response.status, headers, raw)

    return mock.patch.object(session, "send", answer)
