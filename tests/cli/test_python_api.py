"""`prefixlint.check`."""

import subprocess
import sys

import pytest

import prefixlint
from cli.scratch import CALLER, CLOCK, CLOCK_HELPER, DATE, STEADY_HELPER


def test_paths_in_findings_out(scratch):
    scratch.write({"app.py": CLOCK, "dated.py": DATE})
    report = prefixlint.check(scratch.root, cwd=scratch.root)
    [finding] = report.findings
    assert (finding.rule, finding.span.path, finding.span.line) == ("clock-in-prefix", "app.py", 7)
    assert (report.files, report.requests, report.failures) == (2, 2, ())
    assert len(prefixlint.check(["."], cwd=scratch.root, min_severity="hint").findings) == 2
    assert prefixlint.check("app.py", cwd=scratch.root, ignore=["PFX1"]).findings == ()


def test_buffers_stand_in_for_files(scratch):
    scratch.write({"app.py": CALLER, "helper.py": STEADY_HELPER})
    [finding] = prefixlint.check("app.py", cwd=scratch.root, buffers={"helper.py": CLOCK_HELPER}).findings
    assert finding.trace[0].span == prefixlint.Span("helper.py", 4, 21, 4, 32)
    assert prefixlint.check(cwd=scratch.root).findings == ()
    assert len(prefixlint.check(cwd=scratch.root, buffers={scratch.root / "new.py": CLOCK.encode()}).findings) == 1


def test_a_text_buffer_may_declare_an_encoding(scratch):
    text = "# coding: latin-1\n" + CLOCK.replace("It", "Ça")
    [declared] = prefixlint.check("a.py", cwd=scratch.root, buffers={"a.py": text}).findings
    [plain] = prefixlint.check("a.py", cwd=scratch.root, buffers={"a.py": "\n" + CLOCK}).findings
    assert declared.span == plain.span


def test_wrong_usage_raises(scratch):
    with pytest.raises(prefixlint.UsageError, match="No such file"):
        prefixlint.check("missing", cwd=scratch.root)
    with pytest.raises(prefixlint.UsageError, match="unknown rule"):
        prefixlint.check(cwd=scratch.root, select=["clocks"])


def test_a_run_without_prompt_code_loads_no_heavy_library(scratch):
    scratch.write({"app.py": "x = 1\n", ".gitignore": "*.py[cod]\nbuild/\n"})
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "prefixlint", "check"],
        cwd=scratch.root,
        capture_output=True,
        text=True,
        check=True,
    )
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "click" in loaded
    assert not loaded & {"rich", "libcst", "jinja2", "yaml", "pathspec", "pygls"}
