"""Runs a block of a rule's manual through the real SDK. As a script, it takes the arguments of `record`."""

import os
import re
import socket
import sys
import time
from types import SimpleNamespace
from unittest import mock

from proof_drivers import PROOFS

from prefixlint.testing import Recorder
from prefixlint_rules import catalogue


class Clock:
    """Real time, which a sleep moves on at once."""

    def __init__(self):
        self._slept = 0

    def now(self):
        return time.monotonic() + self._slept

    def sleep(self, seconds):
        self._slept += seconds


def code_of(name, section):
    (rule,) = (rule for rule in catalogue() if rule.name == name)
    text = rule.manual.partition(f"\n## {section}\n")[2].partition("\n## ")[0]
    (code,) = re.findall(r"```python\n(.*?)```", text, re.DOTALL)
    return code


def base_urls(port):
    return {"ANTHROPIC_BASE_URL": f"http://127.0.0.1:{port}", "OPENAI_BASE_URL": f"http://127.0.0.1:{port}/v1"}


def record(name, section, log):
    record_code(code_of(name, section), PROOFS[name], log)


def record_code(code, proof, log):
    clock, names = Clock(), {}
    with (
        # The examples name no server. If the recorder let a call through, it would get no further than this socket.
        socket.create_server(("127.0.0.1", 0)) as dead_end,
        mock.patch.dict(os.environ, base_urls(dead_end.getsockname()[1])),
        Recorder(clock=clock.now, latency=proof.latency) as recorder,
    ):
        exec(compile(code, "<example>", "exec"), names)
        if names.get("time") is time:
            names["time"] = SimpleNamespace(**{**vars(time), "sleep": clock.sleep})
        proof.drive(SimpleNamespace(**names))
    recorder.write_log(log)


if __name__ == "__main__":
    record(*sys.argv[1:])
