import re

import pytest
from cli.scratch import Scratch
from markdown_cases import HANDBOOK, read_cases

import prefixlint
from prefixlint_rules import catalogue


def findings(root, since=None):
    report = prefixlint.check(cwd=root, min_severity="hint", since=since, cache=False)
    assert not report.failures
    return report.findings


@pytest.mark.parametrize("case", list(read_cases()), ids=lambda case: case.name)
def test_case(case, tmp_path):
    case.write(tmp_path)
    assert case.faults(findings(tmp_path)) == []


@pytest.mark.parametrize("rule", catalogue(), ids=lambda rule: rule.name)
def test_a_rules_example_is_reported_and_its_remedy_is_not(rule, tmp_path):
    assert re.findall(r"^## (.*)", rule.manual, re.M) == ["What it finds", "Why it costs", "Example", "Remedy"]
    example, remedy = re.findall(r"^```python\n(.*?)^```", rule.manual, re.M | re.S)
    (tmp_path / "rules.md").write_text(HANDBOOK)
    since = None
    if rule.family == "changes":
        Scratch(tmp_path).commit({"app.py": remedy})
        since = "HEAD"
    for code, wanted in ((example, [rule.name]), (remedy, [])):
        (tmp_path / "app.py").write_text(code)
        assert [finding.rule for finding in findings(tmp_path, since) if finding.severity != "hint"] == wanted
