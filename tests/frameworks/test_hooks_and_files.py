"""What the cases cannot show: counts, drawings, places in other files, and results that are kept."""

import subprocess
import sys

import pytest
from markdown_cases import HANDBOOK, Case

import prefixlint
from frameworks.test_real_frameworks import APPS

RUN = """
from agents import Agent, RunConfig, Runner
from acme import scrub

def keep(data):
    return data.model_data

agent = Agent(name="desk", model="gpt-5", instructions="Be brief.")

def chat(question):
    return Runner.run_sync(agent, question, run_config=RunConfig(call_model_input_filter=HOOK))
"""
CREW = {"app.py": (APPS / "crewai_yaml.py").read_text(), "agents.yaml": (APPS / "crewai_yaml.yaml").read_text()}


def checked(root, files):
    Case("", {"pyproject.toml": "", "rules.md": HANDBOOK, **files}).write(root)
    report = prefixlint.check(cwd=root)
    assert not report.failures
    return report


def places(report):
    return [(finding.code, finding.span.path, finding.span.line) for finding in report.findings]


def drawn(root):
    command = [sys.executable, "-m", "prefixlint", "map", "--all"]
    return " ".join(subprocess.run(command, cwd=root, capture_output=True, check=True, encoding="utf-8").stdout.split())


@pytest.mark.parametrize(("hook", "understood"), [("keep", 1), ("scrub", 0), ("scrub.Filter()", 0)])
def test_a_request_is_understood_only_with_its_hooks(hook, understood, tmp_path):
    assert checked(tmp_path, {"app.py": RUN.replace("HOOK", hook)}).fully_understood == understood


def test_a_run_of_an_agent_that_is_not_in_sight_is_not_understood(tmp_path):
    source = RUN.replace("HOOK", "keep").replace("chat(question)", "chat(agent, question)")
    assert checked(tmp_path, {"app.py": source}).fully_understood == 0


@pytest.mark.parametrize(
    ("middleware", "name"),
    [("acme.Audit()", "Audit"), ("acme.audit", "audit"), ("Own()", "Own"), ("PIIMiddleware('email')", None)],
)
def test_the_map_names_a_hook_that_was_not_followed(middleware, name, tmp_path):
    source = f"""
import acme
from langchain.agents import create_agent
from langchain.agents.middleware import PIIMiddleware

class Own(acme.Base): ...

agent = create_agent("openai:gpt-5", system_prompt="Be brief.", middleware=[{middleware}])
"""
    checked(tmp_path, {"app.py": source})
    notice = "Not followed, and free to change the request"
    assert f"{notice}: `{name}`." in drawn(tmp_path) if name else notice not in drawn(tmp_path)


def test_a_finding_stands_on_the_yaml_line_and_follows_edits_to_it(tmp_path):
    text = CREW["agents.yaml"]
    assert places(checked(tmp_path, CREW)) == [("PFX101", "agents.yaml", 3)]
    folded = text.replace("goal: Report", "goal: >\n    Be exact.\n    Report").replace(" as of", "\n    as of")
    assert places(checked(tmp_path, {"agents.yaml": folded})) == [("PFX101", "agents.yaml", 6)]
    assert places(checked(tmp_path, {"agents.yaml": text.replace("{now}", "today")})) == []


@pytest.mark.parametrize("fault", ["goal: one: two", "\tgoal: one", "goal: \x07"])
def test_broken_yaml_is_reported_on_its_line(fault, tmp_path):
    broken = f"analyst:\n  role: Analyst\n  {fault}\n"
    for _ in ("fresh", "kept"):
        assert places(checked(tmp_path, {**CREW, "agents.yaml": broken})) == [("PFX001", "agents.yaml", 3)]
    assert places(checked(tmp_path, CREW)) == [("PFX101", "agents.yaml", 3)]


def test_a_key_that_another_file_comes_to_store_a_reply_under(tmp_path):
    head = "from google.adk.agents import LlmAgent\n"
    writer = head + 'writer = LlmAgent(name="writer", instruction="{facts}" + open("rules.md").read())\n'
    finder = head + 'def finder():\n    return LlmAgent(name="finder", output_key="KEY")\n'
    assert places(checked(tmp_path, {"writer.py": writer, "finder.py": finder})) == []
    assert places(checked(tmp_path, {"finder.py": finder.replace("KEY", "facts")})) == [("PFX104", "writer.py", 2)]
