"""Symbolic links that lead back to themselves, wherever a path is followed."""

import pytest
from cli.scratch import CALLER, CLOCK


def link(scratch, links):
    for name, target in links.items():
        (scratch.root / name).symlink_to(target)
    return scratch


def test_loops_among_folders_add_no_finding(scratch):
    scratch.write({"one/a.py": CLOCK, "two/__init__.py": ""})
    link(scratch, {"one/up": "..", "one/two": "../two", "two/one": "../one", "here": ".", "x": "y", "y": "x"})
    assert scratch.found() == ["one/a.py:7 PFX101"]
    assert scratch.found("here/here/one") == ["here/here/one/a.py:7 PFX101"]


def test_an_import_a_prompt_file_and_an_ignore_file_that_loop(scratch):
    scratch.write({"app.py": CALLER, "clock.py": CLOCK})
    link(scratch, {name: name for name in ("helper.py", "helper", "rules.md", ".gitignore", "prefixlint.toml")})
    assert scratch.found() == ["clock.py:7 PFX101"]


def test_a_package_that_contains_itself(scratch):
    scratch.write({"bot/__init__.py": "from .bot import *\n", "app.py": CALLER.replace("from helper", "from bot")})
    report = link(scratch, {"bot/bot": "."}).report()
    assert (report["findings"], report["summary"]["requests"]) == ([], 1)


@pytest.mark.parametrize("flag", ["--", "--config", "--baseline", "--output-file"])
def test_a_loop_that_is_asked_for_is_named(scratch, flag):
    assert "loop: Too many levels" in link(scratch, {"loop": "loop"}).refusal("check", flag, "loop")
