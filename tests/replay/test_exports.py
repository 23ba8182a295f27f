"""From a faulty application, through each real exporter, to its line."""

import gzip
import importlib.util
import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

EXPORTS = Path(__file__).parent / "exports"
NEEDS = {
    "opentelemetry": ("opentelemetry.instrumentation.genai.anthropic", "opentelemetry.exporter.otlp.json.file"),
    "openinference": ("openinference.instrumentation.anthropic", "opentelemetry.exporter.otlp.json.file"),
    "langfuse": ("langfuse", "opentelemetry.exporter.otlp.json.file"),
    "langsmith": ("langsmith",),
    "litellm": ("litellm",),
    "bedrock": ("boto3",),
    "vcr": ("vcr",),
    "har": (),
}
FAULT = "Berths free right now: {board.free_berths()}."


def is_installed(name):
    try:
        return all(map(importlib.util.find_spec, NEEDS[name])) and (name != "har" or shutil.which("mitmdump"))
    except ModuleNotFoundError:
        return False


def application(folder):
    shutil.copytree(EXPORTS / "harbour", folder, ignore=shutil.ignore_patterns("__pycache__"))
    (folder / "pyproject.toml").touch()
    return folder


def replay(folder, *arguments):
    command = [sys.executable, "-m", "prefixlint", "replay", *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8", errors="replace")


@pytest.mark.parametrize("name", NEEDS)
def test_the_faulty_line_comes_back_and_the_mended_application_passes(name, tmp_path):
    """An exporter that is too heavy to install here is stood in for by what it wrote for this application."""
    faulty, mended = application(tmp_path / "faulty"), application(tmp_path / "mended")
    source = (faulty / "prompts.py").read_text()
    (mended / "prompts.py").write_text(source.replace(FAULT, "Ask for the number of free berths."))
    if is_installed(name):
        subprocess.run([sys.executable, EXPORTS / "export.py", name, faulty, mended], check=True, timeout=300)
    else:
        for folder in faulty, mended:
            shutil.copy(EXPORTS / "samples" / f"{name}-{folder.name}.gz", folder / "export")

    done = replay(faulty, "export", "--output-format", "json")
    (cause,) = json.loads(done.stdout)["causes"]
    line = source[: source.index(FAULT)].count("\n") + 1
    assert (done.returncode, cause["reason"], cause["requests"]) == (1, "system-changed", 2)
    assert cause["source"] == {"path": "prompts.py", "line": line}
    assert cause["dollars"] > 0
    assert json.loads(done.stdout)["summary"]["read"] == 0
    assert "sk-never" not in done.stdout + done.stderr

    done = replay(mended, "export", "--output-format", "json")
    report = json.loads(done.stdout)
    assert (done.returncode, report["causes"], report["summary"]["disagreements"]) == (0, [], 0)
    assert report["summary"]["hit_rate"] > 0.55


def test_a_folder_of_several_formats_is_read_whole(tmp_path):
    (tmp_path / "logs" / "old").mkdir(parents=True)
    (tmp_path / "pyproject.toml").touch()
    shutil.copy(EXPORTS / "samples" / "langsmith-mended.gz", tmp_path / "logs" / "old" / "runs.jsonl.1.gz")
    shutil.copy(EXPORTS / "samples" / "langsmith-mended.gz", tmp_path / "logs" / "overlap.gz")
    (tmp_path / "logs" / "calls.har").write_bytes(gzip.decompress((EXPORTS / "samples/har-mended.gz").read_bytes()))
    (tmp_path / "logs" / "manifest.json").write_text('{"files": 2}')
    (tmp_path / "logs" / "notes.md").write_text("Not a log.")
    report = json.loads(replay(tmp_path, "logs", "--output-format", "json").stdout)
    assert report["summary"]["formats"] == {"HAR": 3, "LangSmith runs": 3}
    assert report["summary"]["skipped"] == {"duplicate": 3, "unknown-format": 1}
    assert {request["log"] for request in report["requests"]} == {"logs/calls.har", "logs/overlap.gz"}
