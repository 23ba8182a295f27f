"""Ignore comments."""

import pytest

from cli.scratch import CALLER, CLEAN, CLOCK, CLOCK_HELPER, DATE, notebook

IGNORE = "# prefixlint: ignore[clock-in-prefix]"


def on_line(source, number, comment):
    lines = source.split("\n")
    lines[number - 1] += f"  {comment}"
    return "\n".join(lines)


@pytest.mark.parametrize(
    "source",
    [
        on_line(CLOCK, 7, f"{IGNORE} runs once a night"),
        on_line(CLOCK, 7, "# noqa: E501  #prefixlint:ignore[ PFX101 ]"),
        CLOCK.replace("    system = ", f"    {IGNORE}\n    # More on why.\n    system = "),
        CLOCK.replace("system = f", "system = (\n        f").replace(".read()", f".read()\n    )  {IGNORE}"),
        "# prefixlint: ignore-file[clock-in-prefix]\n" + CLOCK,
        CLOCK + "# prefixlint: ignore-file[PFX101]",
    ],
    ids=["reason", "code", "above", "end of statement", "file", "end of file"],
)
def test_a_comment_hides_the_finding(scratch, source):
    report = scratch.write({"app.py": source}).report()
    assert (report["findings"], report["summary"]["suppressed"]) == ([], 1)


def test_a_comment_on_the_cause_works_from_any_given_file(scratch):
    scratch.write({"app.py": CALLER, "helper.py": on_line(CLOCK_HELPER, 4, IGNORE)})
    assert scratch.found() == scratch.found("app.py") == scratch.found("helper.py") == []


@pytest.mark.parametrize("line", [6, 11], ids=["the function's header", "the request"])
def test_a_comment_on_another_statement_hides_nothing(scratch, line):
    scratch.write({"app.py": on_line(CLOCK, line, IGNORE)})
    assert set(scratch.found()) == {"app.py:7 PFX101", f"app.py:{line} PFX002"}


def test_text_in_a_string_is_not_a_comment(scratch):
    assert scratch.write({"app.py": CLOCK.replace("It is", IGNORE)}).found() == ["app.py:7 PFX101"]


@pytest.mark.parametrize(
    ("comment", "said"),
    [
        (IGNORE, "hides no `clock-in-prefix` finding"),
        ("# prefixlint: ignore[clock-in-prefx]", "did you mean `clock-in-prefix`?"),
        ("# prefixlint: ignore", "names no rule"),
        ("# prefixlint: ignore-file[]", "names no rule"),
    ],
)
def test_an_idle_comment_is_reported(scratch, comment, said):
    [finding] = scratch.write({"app.py": on_line(CLEAN, 7, comment)}).report()["findings"]
    assert (finding["rule"], finding["line"]) == ("unused-suppression", 7)
    assert said in finding["message"]


def test_a_comment_is_not_idle_if_its_rule_was_not_run_or_gave_a_hint(scratch):
    assert scratch.write({"app.py": on_line(CLEAN, 7, IGNORE)}).found("--ignore", "PFX101") == []
    assert scratch.write({"app.py": on_line(DATE, 7, IGNORE)}).found() == []
    assert scratch.write({"app.py": on_line(CLEAN, 7, "# prefixlint: ignore[PFX101, PFX002]")}).found() == []


def test_a_broken_file_can_be_ignored(scratch):
    assert scratch.write({"old.py": "# prefixlint: ignore-file[unreadable-file]\nprint 'a\n  '''"}).found() == []


def test_a_comment_in_a_notebook(scratch):
    assert scratch.write({"a.ipynb": notebook("%time 1", on_line(CLOCK, 7, IGNORE))}).found() == []


def test_a_comment_in_a_template(scratch):
    source = CLEAN.replace('open("rules.md").read()', 'Template(open("p.j2").read()).render(now=datetime.now)')
    scratch.write({"app.py": "from jinja2 import Template\n" + source, "p.j2": "It is {{ now() }}.\n"})
    assert len(scratch.found()) == 1
    assert scratch.write({"p.j2": "{# prefixlint: ignore[clock-in-prefix] #}\nIt is {{ now() }}.\n"}).found() == []
