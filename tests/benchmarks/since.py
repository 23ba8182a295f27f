"""Measure `check --since`: what it reports between consecutive releases, and its time beside a warm check."""

import argparse
import csv
import json
import shutil
import subprocess
import tempfile
from pathlib import Path

from corpus import unpacked
from speed import CHECK, Stopwatch, edits

GIT = ["git", "-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com", "-c", "gc.auto=0"]


def committed(pin, root):
    shutil.copytree(unpacked(pin), root)
    for words in "init", "add --all --force", "commit --message base":
        subprocess.run([*GIT, *words.split()], cwd=root, check=True, capture_output=True)
    return root


def reports(package, before, after):
    with tempfile.TemporaryDirectory() as scratch:
        base = committed(f"{package}=={before}", Path(scratch, "before"))
        root = shutil.copytree(unpacked(f"{package}=={after}"), Path(scratch, "after"))
        (base / ".git").rename(root / ".git")
        command = [*CHECK, "--since", "HEAD", "--no-cache", "--output-format", "json"]
        done = subprocess.run(command, cwd=root, capture_output=True, text=True, timeout=900)
    if done.returncode not in (0, 1):
        raise SystemExit(f"{package} {after}: {done.stderr}")
    return json.loads(done.stdout)["findings"]


def releases(_):
    with open(Path(__file__).with_name("releases.csv"), encoding="utf-8") as file:
        pairs = list(csv.DictReader(file))
    stopped = 0
    for pair in pairs:
        findings = reports(**pair)
        stopped += bool(findings)
        print(f"## {pair['package']} {pair['before']} to {pair['after']}: {len(findings)} reported\n")
        for finding in findings:
            print("- {standing} {severity} {code} at {path}:{line}: {message}\n  - help: {help}".format(**finding))
            print("".join("  - {path}:{line} {note}\n".format(**step) for step in finding["trace"]))
        print(end="", flush=True)
    print(f"{stopped} of {len(pairs)} pairs are stopped")


def speed(options):
    commands = {"check": CHECK, "check --since": [*CHECK, "--since", "HEAD"]}
    with tempfile.TemporaryDirectory() as scratch:
        # Each command has a copy of its own, so that neither reads what the other has just worked out.
        roots = {name: committed(options.package, Path(scratch, name).resolve()) for name in commands}
        text = (roots["check"] / options.file).read_text(encoding="utf-8")
        for name, root in roots.items():
            Stopwatch(root).command(name, commands[name])
        for where in edits(text, options.phrase, 0):
            watch = Stopwatch(None)
            for number in range(options.rounds):
                for name, root in roots.items():
                    (root / options.file).write_text(edits(text, options.phrase, number)[where], encoding="utf-8")
                    watch.folder = root
                    watch.command(name, commands[name])
            print(f"An edit {where}")
            watch.show("check")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=["releases", "speed"])
    parser.add_argument("--package", default="nanobot-ai==0.1.5.post3")
    parser.add_argument("--file", default="nanobot/agent/context.py", help="a file to edit")
    parser.add_argument("--phrase", default="# Active Skills", help="some words of a prompt's f-string in that file")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    {"releases": releases, "speed": speed}[options.measure](options)
