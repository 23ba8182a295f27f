"""Output on a real terminal."""

import contextlib
import fcntl
import os
import pty
import re
import struct
import subprocess
import termios

import pytest

from cli.scratch import CLOCK, COMMAND, after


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
