"""Settings files."""

import pytest

from cli.scratch import CLOCK, DATE, UNSORTED, program


def test_prefixlint_toml_wins_over_pyproject(scratch):
    scratch.write({"a.py": CLOCK, "b.py": UNSORTED, "pyproject.toml": '[tool.prefixlint]\nselect = ["PFX101"]'})
    assert scratch.found() == ["a.py:7 PFX101"]
    assert scratch.write({"prefixlint.toml": 'select = ["PFX202"]'}).found() == ["b.py:7 PFX202"]
    assert scratch.write({"ci/strict.toml": ""}).found("--config", "ci/strict.toml") == [
        "a.py:7 PFX101",
        "b.py:7 PFX202",
    ]


def test_flags_win_over_settings(scratch):
    scratch.write({"a.py": CLOCK, "b.py": UNSORTED, "prefixlint.toml": 'ignore = ["PFX101"]'})
    assert scratch.found("--select", "PFX101") == ["a.py:7 PFX101"]
    assert scratch.found("--ignore", "PFX202") == []


def test_flags_can_be_settings(scratch):
    settings = 'min-severity = "hint"\nfail-on = "hint"\noutput-format = "concise"\nno-cache = true\njobs = 1'
    done = scratch.write({"a.py": DATE, "prefixlint.toml": settings}).run("check")
    assert done.returncode == 1
    assert done.stdout.startswith("a.py:7:")
    assert not (scratch.root / ".prefixlint_cache").exists()


@pytest.mark.parametrize(("pattern", "left"), [("scripts/", "src/a.py"), ("!scripts/**", "scripts/deep/a.py")])
def test_per_file_ignores(scratch, pattern, left):
    settings = f'[per-file-ignores]\n"{pattern}" = ["clock-in-prefix"]'
    scratch.write({"prefixlint.toml": settings, "scripts/deep/a.py": CLOCK, "src/a.py": CLOCK})
    assert scratch.found() == [f"{left}:7 PFX101"]


def test_a_source_of_the_users_own_reaches_the_analysis(scratch):
    scratch.write({"a.py": program('f"{acme.stamp()}" + open("rules.md").read()', imports="import acme")})
    assert scratch.found() == []
    scratch.write({"prefixlint.toml": '[[sources]]\nkind = "clock"\ncalls = ["acme.stamp"]'})
    assert scratch.found() == ["a.py:7 PFX101"]


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ("selct = []", "unknown setting `selct`; did you mean `select`?"),
        ("min_severity = 'hint'", "did you mean `min-severity`?"),
        ("ignore = ['unsorted-jsn']", "ignore: unknown rule `unsorted-jsn`; did you mean `unsorted-json`?"),
        ("select = 'PFX101'", "select: expected a list of strings"),
        ("fail-on = 'warn'", "fail-on: expected hint, warning or error, not 'warn'"),
        ("fix = 'yes'", "fix: expected true or false"),
        ("jobs = true", "jobs: expected a whole number"),
        ("exclude = ['a\\']", "is not a valid pattern"),
        ("per-file-ignores = { 'a.py' = ['nope'] }", "unknown rule `nope`"),
        ("per-file-ignores = ['a.py']", "per-file-ignores: expected a table"),
        ("provider = 'antropic'", "antropic"),
        ("sources = 3", "sources"),
        ("\nselect = [\n\n= 1", "line 4"),
        ("select = []".encode("utf-16"), "must be saved as UTF-8"),
    ],
)
def test_a_wrong_setting_is_one_line(scratch, settings, complaint):
    line = scratch.write({"prefixlint.toml": settings}).refusal("check")
    assert line.startswith("prefixlint.toml: ")
    assert complaint in line


def test_settings_as_windows_saves_them(scratch):
    scratch.write({"a.py": CLOCK, "pyproject.toml": '\ufeff[tool.prefixlint]\r\nignore = ["PFX101"]  # déjà vu\r\n'})
    assert scratch.found() == []
