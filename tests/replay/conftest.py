import json
import os
import socket
import subprocess
import sys

import pytest
from replay_support import as_log


@pytest.fixture(autouse=True)
def dead_end(monkeypatch):
    """Every SDK is pointed at this socket, and nothing may reach it."""
    for name in [name for name in os.environ if name.startswith(("ANTHROPIC_", "OPENAI_", "AWS_"))]:
        monkeypatch.delenv(name)
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}"
        monkeypatch.setenv("ANTHROPIC_BASE_URL", url)
        monkeypatch.setenv("OPENAI_BASE_URL", f"{url}/v1")
        monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        yield url
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


@pytest.fixture
def run(tmp_path):
    """Run the command on a log, which is bytes or a list of rows."""
    (tmp_path / "pyproject.toml").touch()

    def run(log, *flags, name="log.jsonl"):
        data = log if isinstance(log, bytes) else as_log(*log)
        (tmp_path / "log.jsonl").write_bytes(data)
        command = [sys.executable, "-m", "prefixlint", "replay", name, *flags]
        environment = {**os.environ, "PYTHONIOENCODING": "utf-8"}
        done = subprocess.run(command, cwd=tmp_path, input=data, capture_output=True, env=environment)
        return done.returncode, done.stdout.decode(), done.stderr.decode()

    return run


@pytest.fixture
def report(run):
    return lambda log, *flags, **more: json.loads(run(log, "--output-format", "json", *flags, **more)[1])
