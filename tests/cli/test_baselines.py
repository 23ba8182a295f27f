"""Baselines."""

import json
from pathlib import Path

import pytest

from cli.scratch import CALLER, CLEAN, CLOCK, CLOCK_HELPER, UNSORTED, program


@pytest.fixture
def adopted(scratch):
    scratch.write({"a.py": CLOCK, "b.py": UNSORTED, "prefixlint.toml": 'baseline = "ci/known.json"'})
    done = scratch.run("check", "--write-baseline", "ci/known.json")
    assert done.returncode == 0
    assert done.stdout.startswith("Wrote 2 entries to ci/known.json.")
    return scratch


def test_known_findings_are_counted_but_pass(adopted):
    done = adopted.run("check")
    assert done.returncode == 0
    assert "2 in the baseline" in done.stdout
    assert adopted.found("..", cwd="ci") == []
    assert len(adopted.found("--baseline", "")) == 2


def test_entries_survive_moving_reformatting_and_renaming(adopted):
    reformatted = UNSORTED.replace('os.listdir("skills")', "os.listdir(\n        'skills',  # all of them\n    )")
    adopted.write({"a.py": "\n\n" + CLOCK.replace("def ask", "def answer"), "b.py": reformatted})
    report = adopted.report()
    assert (report["findings"], report["summary"]["stale"]) == ([], 0)


def test_a_second_copy_is_new(adopted):
    adopted.write({"a.py": CLOCK.replace("def ask", "def copy") + CLOCK, "c.py": CLOCK})
    assert adopted.found() == ["a.py:7 PFX101", "c.py:7 PFX101"]


def test_stale_entries_are_counted_only_where_the_run_looked(adopted):
    adopted.write({"a.py": CLEAN})
    assert "1 baseline entry is stale" in adopted.run("check").stdout
    assert adopted.report("b.py")["summary"]["stale"] == adopted.report("--select", "PFX2")["summary"]["stale"] == 0
    (adopted.root / "b.py").unlink()
    assert adopted.report()["summary"]["stale"] == 2


def test_rewriting_from_some_files_keeps_the_rest(adopted):
    before = adopted.read("ci/known.json")
    adopted.run("check", "a.py", "--write-baseline", "ci/known.json")
    assert adopted.read("ci/known.json") == before
    adopted.write({"a.py": CLEAN}).run("check", "a.py", "--write-baseline", "ci/known.json")
    assert [entry["path"] for entry in json.loads(adopted.read("ci/known.json"))["entries"]] == ["../b.py"]


def test_a_cause_is_known_from_every_request_that_it_reaches(scratch):
    second = program('greeting() + open("more.md").read()', name="tell", imports="from helper import greeting")
    scratch.write({"one.py": CALLER, "two.py": second, "helper.py": CLOCK_HELPER})
    scratch.run("check", "--write-baseline", "known.json")
    for path in (".", "one.py", "two.py", "helper.py"):
        assert scratch.found(path, "--baseline", "known.json") == []


def test_a_version_1_file_is_read_for_ever(scratch):
    saved = Path(__file__).with_name("baseline-version-1.json").read_text()
    scratch.write({"a.py": CLOCK, "b.py": UNSORTED, "known.json": "\ufeff" + saved.replace("\n", "\r\n")})
    report = scratch.report("--baseline", "known.json")
    assert (report["findings"], report["summary"]["baselined"]) == ([], 2)


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        ("<<<<<<< HEAD", "not a baseline"),
        ("[]", "not a baseline"),
        ('{"version": 2}', "baseline version 2"),
        ('{"version": 1, "entries": [{"path": "a.py"}]}', "entry 1 has no `scope`"),
    ],
)
def test_a_wrong_file_is_refused_and_left_alone(scratch, content, complaint):
    scratch.write({"a.py": CLOCK, "known.json": content})
    assert complaint in scratch.refusal("check", "--baseline", "known.json")
    assert complaint in scratch.refusal("check", "--write-baseline", "known.json")
    assert scratch.read("known.json") == content


def test_a_missing_file_says_how_to_make_it(scratch):
    assert "--write-baseline" in scratch.refusal("check", "--baseline", "known.json")
