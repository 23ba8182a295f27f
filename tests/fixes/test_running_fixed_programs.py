"""Generated programs are run before and after their fixes."""

import json
import os
import re
import subprocess
import sys

import pytest
from generated_programs import programs

RUNNER = """
import glob, importlib, json, sys, types

sent = []
messages = types.SimpleNamespace(create=lambda **request: sent.append(request["system"]))
sys.modules["anthropic"] = types.SimpleNamespace(Anthropic=lambda: types.SimpleNamespace(messages=messages))
results = {}
for file in glob.glob("program_*.py"):
    try:
        ask = getattr(importlib.import_module(file[:-3]), file[:-3].replace("program", "ask"))
        always, picked = ask([], {"b": 1, 2: {None: 0, "a": 1}})
        prompt = "".join(block["text"] for block in sent.pop()).replace(open("rules.md").read(), "")
        results[file] = {"always": always, "picked": picked, "prompt": prompt}
    except Exception as error:
        results[file] = {"raised": repr(error)}
print(json.dumps(results, default=str))
"""
DATA = {
    "rules.md": "Answer from the handbook and cite the section.\n" * 600,
    "rows.json": '[{"name": "ash"}, {}, {"name": "elm"}, {"name": "yew"}]',
    **{f"skills/{name}.md": "" for name in ("mend", "ask", "weigh", "go", "carry")},
}
COUNT = 160


def run(scratch, hash_seed):
    environment = {**os.environ, "PYTHONHASHSEED": str(hash_seed)}
    done = subprocess.run([sys.executable, "-Bc", RUNNER], cwd=scratch.root, env=environment, stdout=subprocess.PIPE)
    return json.loads(done.stdout)


def pieces(prompt):
    return sorted(re.findall(r"[\w=]+|\S", prompt))


@pytest.mark.parametrize("seed", range(int(os.environ.get("FIX_SEEDS", "1"))))
@pytest.mark.parametrize("is_safe", [True, False], ids=["safe", "unsafe"])
def test_a_fix_changes_only_what_it_may(scratch, seed, is_safe):
    files = programs(seed, COUNT)
    scratch.write(files | DATA)
    before = [run(scratch, hash_seed) for hash_seed in (1, 2)]
    flags = ["--fix"] if is_safe else ["--fix", "--unsafe-fixes"]
    left = {finding["path"] for finding in scratch.report(*flags)["findings"]}
    after = [run(scratch, hash_seed) for hash_seed in (1, 2)]

    # A program that raised before its fix, as `join` does on None, proves nothing.
    fixed = [name for name in files if scratch.read(name) != files[name] and "raised" not in before[0][name]]
    assert len(fixed) >= COUNT // (12 if is_safe else 4)
    for name in fixed:
        code = scratch.read(name)
        for old, new in ((old[name], new[name]) for old, new in zip(before, after, strict=True)):
            assert new.get("raised") is None, code
            assert new["always"] == old["always"], code
            if is_safe:
                assert (new["picked"], pieces(new["prompt"])) == (old["picked"], pieces(old["prompt"])), code
        if "sorted" in code.replace("= sorted(text", "").replace("= sorted(zip", "") and name not in left:
            assert after[0][name]["prompt"] == after[1][name]["prompt"], code
    assert scratch.run("check", "--diff", *flags[1:]).stdout == ""
