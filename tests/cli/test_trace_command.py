"""`prefixlint trace`."""

import pytest

from cli.scratch import program

FILLED = program("fill()", imports="import stencil, time\ndef fill(): return stencil.press(time.time())")


def line_of(text, part):
    return next(number for number, line in enumerate(text.split("\n"), 1) if part in line)


def traced(scratch, text, part):
    done = scratch.write({"app.py": text}).run("trace", f"app.py:{line_of(text, part)}")
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def test_it_shows_the_way_to_the_prompt_and_the_finding(scratch):
    text = program("stamp()", imports="import time\ndef stamp(): return str(time.time())")
    shown = traced(scratch, text, "def stamp")
    for part in ("`time.time()` reads the clock", "returned by `stamp`", "a system prompt", "[PFX101]"):
        assert part in shown


def test_the_setting_that_it_names_mends_the_loss(scratch):
    shown = traced(scratch, FILLED, "def fill")
    assert "`stencil.press(time.time())` is not followed" in shown
    assert "PFX101" not in shown
    setting = shown.split("set: ")[1].split("\n")[0]
    scratch.write({"prefixlint.toml": setting})
    assert "[PFX101]" in traced(scratch, FILLED, "def fill")


def test_a_veto_gives_its_reason(scratch):
    helper = "import time\ndef note(is_on):\n    if is_on:\n        return str(time.time())\n    return 'Hi.'"
    assert "was followed all the way" in traced(scratch, program("note(False)", imports=helper), "time.time()")


def test_a_line_with_nothing_on_it(scratch):
    assert traced(scratch, "import os\n# A note.\n", "#") == "app.py:2 has no value to follow.\n"


@pytest.mark.parametrize(
    ("place", "message"),
    [
        ("gone.py:1", "gone.py: No such file"),
        ("app.py", "give a file and a line"),
        ("app.py:0", "give a file and a line"),
        ("app.py:9", "app.py has no line 9"),
        ("broken.py:1", "broken.py: "),
        ("notes.md:1", "is not a Python file"),
    ],
)
def test_a_wrong_place_is_named(scratch, place, message):
    done = scratch.write({"app.py": "x = 1\n", "broken.py": "def (\n", "notes.md": "x"}).run("trace", place)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr


@pytest.mark.parametrize(
    ("setting", "nearest"), [('formatters = ["press()"]', "*.press"), ('state = ["ctx.memo"]', "memo")]
)
def test_a_wrong_entry_gets_the_nearest_valid_one(scratch, setting, nearest):
    done = scratch.write({"app.py": FILLED, "prefixlint.toml": setting}).run("check")
    assert done.returncode == 2
    assert f"did you mean `{nearest}`?" in done.stderr
