"""Refusing the connections of any client that the recorder does not answer."""

import contextlib
import ipaddress
import socket
from collections.abc import Callable, Iterator
from typing import Any
from unittest import mock


def is_local(host: object) -> bool:
    """A test may have a database or a server of its own."""
    name = host.decode("ascii", "replace") if isinstance(host, bytes) else str(host or "localhost")
    try:
        address = ipaddress.ip_address(name)
    except ValueError:
        return name.lower().rstrip(".") == "localhost"
    address = getattr(address, "ipv4_mapped", None) or address
    return address.is_loopback or address.is_unspecified


@contextlib.contextmanager
def only_local(refused: list[str]) -> Iterator[None]:
    """Each host that is refused is added to `refused`, since a client may swallow the error."""

    def require_local(host: object) -> None:
        if not is_local(host):
            refused.append(str(host))
            raise ConnectionRefusedError(f"prefixlint's recorder keeps a test offline, so it refused {host}")

    def sending(method: Callable[..., Any]) -> Callable[..., Any]:
        def guarded(self: socket.socket, *arguments: Any) -> Any:
            if self.family in (socket.AF_INET, socket.AF_INET6):
                require_local(arguments[-1][0])
            return method(self, *arguments)

        return guarded

    def looking_up(function: Callable[..., Any]) -> Callable[..., Any]:
        def guarded(host: object, *arguments: Any, **options: Any) -> Any:
            require_local(host)
            return function(host, *arguments, **options)

        return guarded

    with contextlib.ExitStack() as patches:
        for name in ("connect", "connect_ex", "sendto"):
            patches.enter_context(mock.patch.object(socket.socket, name, sending(getattr(socket.socket, name))))
        for name in ("getaddrinfo", "gethostbyname", "gethostbyname_ex"):
            patches.enter_context(mock.patch.object(socket, name, looking_up(getattr(socket, name))))
        yield
