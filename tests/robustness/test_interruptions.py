"""Ctrl-C, a closed pipe, a full disk and a fault inside the linter."""

import json
import os
import re
import signal
import subprocess

import pytest
from cli.scratch import CLOCK, COMMAND, after

PIPES = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
# A shell starts background jobs, such as a CI step, with Ctrl-C ignored.
INTERRUPTIBLE = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)"


def on_parsing_b(statement):
    """Return a preparation that runs `statement` in the middle of the analysis of b.py."""
    return f"""
import os, threading
from prefixlint.source.module import Module
healthy = Module.__init__
def faulty(self, path, *rest, **named):
    if path == "b.py":
        {statement}
    healthy(self, path, *rest, **named)
Module.__init__ = faulty
"""


@pytest.fixture
def two_files(scratch):
    return scratch.write({"a.py": CLOCK, "b.py": CLOCK.replace("def ask", "def tell")})


def test_ctrl_c_while_reading_ends_quietly(scratch):
    with subprocess.Popen(after(INTERRUPTIBLE, "check", "-"), cwd=scratch.root, **PIPES) as process:
        # More than a pipe holds, so this returns only once the command is reading.
        process.stdin.write(b"#" * 2_000_000)
        process.send_signal(signal.SIGINT)
        assert process.communicate() == (b"", b"")
    assert process.returncode == 130


@pytest.mark.parametrize("jobs", ["1", "2"])
def test_ctrl_c_during_the_analysis_ends_every_process_quietly(two_files, jobs):
    stall = on_parsing_b('os.write(1, b"!"); threading.Event().wait()')
    command = after(INTERRUPTIBLE + stall, "check", "--fix", "--unsafe-fixes", "--jobs", jobs)
    with subprocess.Popen(command, cwd=two_files.root, start_new_session=True, bufsize=0, **PIPES) as process:
        assert process.stdout.read(1) == b"!"
        os.killpg(process.pid, signal.SIGINT)
        # A worker that lived on would hold the pipes open.
        assert process.communicate() == (b"", b"")
    assert process.returncode == 130
    assert two_files.read("a.py") == CLOCK


def test_ctrl_c_that_upsets_a_lock_ends_quietly(two_files):
    """`Thread.start` waits on a condition, and Ctrl-C can land just after that lets go of its lock."""
    upset = """
import threading
def interrupted(self, timeout=None):
    self._release_save()
    raise KeyboardInterrupt
threading.Condition.wait = interrupted
threading.Event.set = lambda self: None  # or a quick thread would leave nothing to wait for
"""
    done = subprocess.run(after(upset, "check", "--jobs", "1"), cwd=two_files.root, capture_output=True)
    assert (done.returncode, done.stdout, done.stderr) == (130, b"", b"")


@pytest.mark.parametrize("name", ["check", "map", "rule", "--help"])
def test_a_closed_pipe_ends_quietly(two_files, name):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*COMMAND, name], cwd=two_files.root, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_a_full_disk_is_one_line(two_files):
    with open("/dev/full", "wb") as full:
        done = subprocess.run([*COMMAND, "check"], cwd=two_files.root, stdout=full, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr) == (2, b"prefixlint: No space left on device\n")


def test_with_no_output_at_all_the_status_still_tells(two_files):
    done = subprocess.run(["sh", "-c", '"$@" <&- >&- 2>&-', "sh", *COMMAND, "check"], cwd=two_files.root)
    assert done.returncode == 1
    assert (two_files.root / ".prefixlint_cache").is_dir()


def failing(scratch, *arguments, statement='raise KeyError("oops")'):
    command = after(on_parsing_b(statement), "check", *arguments)
    return subprocess.run(command, cwd=scratch.root, capture_output=True, text=True)


@pytest.mark.parametrize("jobs", ["1", "2"])
def test_a_failure_names_its_file_and_spares_the_other_findings(two_files, jobs):
    done = failing(two_files, "--jobs", jobs, "--exit-zero", "--output-format", "concise")
    assert done.returncode == 2
    assert done.stdout.startswith("a.py:7:")
    assert "The analysis of 1 file failed." in done.stdout
    assert re.fullmatch(r"prefixlint: internal failure in b\.py: .*oops.*\n", done.stderr)
    assert two_files.found() == ["a.py:7 PFX101", "b.py:7 PFX101"], "a failure must not be cached"


def test_a_failure_is_in_the_machine_formats_and_writes_no_baseline(two_files):
    report = json.loads(failing(two_files, "--output-format", "json").stdout)
    assert [failure["path"] for failure in report["failures"]] == ["b.py"]
    [run] = json.loads(failing(two_files, "--output-format", "sarif").stdout)["runs"]
    assert (run["invocations"][0]["executionSuccessful"], len(run["results"])) == (False, 1)
    assert failing(two_files, "--write-baseline", "known.json").returncode == 2
    assert not (two_files.root / "known.json").exists()


def test_a_worker_that_dies_is_one_line(two_files):
    done = failing(two_files, "--jobs", "2", statement="os._exit(9)")
    assert done.returncode == 2
    assert re.fullmatch(r"prefixlint: internal failure.*\n", done.stderr)
