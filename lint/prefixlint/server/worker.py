"""The process that runs the checks. It keeps the engine's work in memory, and drops a check for a newer one.

The server sends a `Check` with its number. The worker replies with the number and None as it starts, and with the
number and a `Checked` if it gets to the end.
"""

import gc
import os
import pickle
import signal
import struct
import sys
import threading
from queue import SimpleQueue
from typing import NoReturn

from prefixlint.server.checking import Check, Checked, run

_CHECKS_BETWEEN_SWEEPS = 100
LENGTH = struct.Struct("!Q")


class _Superseded(BaseException):
    """Not an Exception, which the engine would report as a failure of its own."""


def framed(number: int, message: Check | Checked | None) -> bytes:
    body = pickle.dumps((number, message))
    return LENGTH.pack(len(body)) + body


def main() -> NoReturn:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    replies, sys.stdout = sys.stdout.buffer, sys.stderr
    waiting: SimpleQueue[tuple[int, Check]] = SimpleQueue()
    threading.Thread(target=_listen, args=[waiting], daemon=True).start()

    def reply(number: int, checked: Checked | None) -> None:
        try:
            replies.write(framed(number, checked))
            replies.flush()
        except OSError:  # the server has gone
            os._exit(0)

    def stop_if_superseded(done: int, total: int) -> None:
        if not waiting.empty():
            raise _Superseded

    gc.disable()
    done = 0
    while True:
        number, check = waiting.get()
        if not waiting.empty():
            continue
        reply(number, None)
        try:
            reply(number, run(check, stop_if_superseded))
        except _Superseded:
            pass
        except Exception as error:  # the next edit may well check fine
            reply(number, Checked(problems=[f"internal error: {type(error).__name__}: {error}"]))
        done += 1
        # A check's garbage is all young. To look through the syntax trees as well takes seconds in a large project.
        gc.collect(0 if done % _CHECKS_BETWEEN_SWEEPS else 2)


def _listen(waiting: SimpleQueue[tuple[int, Check]]) -> NoReturn:
    """End the process when the server has gone, even in the middle of a check."""
    try:
        while head := sys.stdin.buffer.read(LENGTH.size):
            waiting.put(pickle.loads(sys.stdin.buffer.read(*LENGTH.unpack(head))))
    finally:
        os._exit(0)
