"""A real terminal, Ctrl-C, a closed pipe, and a fault inside the linter."""

import contextlib
import fcntl
import os
import pty
import re
import signal
import struct
import subprocess
import sys
import termios

import pytest

from cli.scratch import CLOCK, COMMAND


def on_a_terminal(scratch, command, columns=80, **environment):
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
    env = {**os.environ, "TERM": "xterm", "PYTHONIOENCODING": "utf-8", **environment}
    seen = b""
    with subprocess.Popen(command, cwd=scratch.root, stdout=theirs, stderr=theirs, env=env):
        os.close(theirs)
        with contextlib.suppress(OSError):  # Linux ends a terminal's output with EIO.
            while chunk := os.read(ours, 4096):
                seen += chunk
    os.close(ours)
    return seen.decode().replace("\r\n", "\n")


def after(preparation, *arguments):
    """Return the real command, run once `preparation` has changed something that no input can."""
    return [sys.executable, "-c", f"{preparation}\nfrom prefixlint.cli import main\nmain()", *arguments]


def test_colour_unless_it_is_declined(scratch):
    scratch.write({"app.py": CLOCK})
    assert "\x1b[1;31merror[PFX101]" in on_a_terminal(scratch, [*COMMAND, "check"])
    assert "\x1b" not in on_a_terminal(scratch, [*COMMAND, "check"], NO_COLOR="1")


@pytest.mark.parametrize("name", ["check", "map"])
def test_output_fits_the_width(scratch, name):
    text = on_a_terminal(scratch.write({"app.py": CLOCK}), [*COMMAND, name], columns=72, NO_COLOR="1")
    assert max(map(len, text.splitlines())) <= 72


def test_a_long_run_shows_progress_on_a_terminal_only(scratch):
    scratch.write({"app.py": CLOCK})
    impatient = after("from prefixlint.cli import progress; progress._PATIENCE_SECONDS = 0", "check", "--no-cache")
    assert re.search("Following prompts.*Found ", on_a_terminal(scratch, impatient), re.DOTALL)
    assert subprocess.run(impatient, cwd=scratch.root, capture_output=True).stderr == b""


def test_ctrl_c_ends_quietly(scratch):
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    # A shell starts background jobs, such as a CI step, with Ctrl-C ignored.
    command = after("import signal; signal.signal(signal.SIGINT, signal.default_int_handler)", "check", "-")
    with subprocess.Popen(command, cwd=scratch.root, **pipes) as process:
        # More than a pipe holds, so this returns only once the command is reading.
        process.stdin.write(b"#" * 2_000_000)
        process.send_signal(signal.SIGINT)
        assert process.communicate() == (b"", b"")
    assert process.returncode == 130


@pytest.mark.parametrize("name", ["check", "map", "rule"])
def test_a_closed_pipe_ends_quietly(scratch, name):
    scratch.write({"app.py": CLOCK})
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*COMMAND, name], cwd=scratch.root, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


FAULT = """
from prefixlint.source.module import Module
healthy = Module.__init__
def faulty(self, path, *rest, **named):
    if path == "b.py":
        raise KeyError("oops")
    healthy(self, path, *rest, **named)
Module.__init__ = faulty
"""


def test_a_failure_names_its_file_and_spares_the_other_findings(scratch):
    scratch.write({"a.py": CLOCK, "b.py": CLOCK.replace("def ask", "def tell")})
    command = after(FAULT, "check", "--jobs", "1", "--exit-zero", "--output-format", "concise")
    done = subprocess.run(command, cwd=scratch.root, capture_output=True, text=True)
    assert done.returncode == 2
    assert done.stdout.startswith("a.py:7:")
    assert "The analysis of 1 file failed." in done.stdout
    assert re.fullmatch(r"prefixlint: internal failure in b\.py: .*oops.*\n", done.stderr)
