"""Notebooks, through the command."""

import json

from cli.scratch import CLOCK, notebook

IPYTHON = (
    "%load_ext autoreload\n!echo it's \\\n  (fine\npip install anthropic\nclient.messages?",
    "%%bash\nfor f in *; do echo $f; done",
    "files = !ls\nif files:\n    %time print(files)\nrest = (7\n  % 2)\nawait main()",
    "   indented = 1\n   too = 2",
)


def places(scratch):
    return {f["path"]: (f["code"], f["cell"], f["line"]) for f in scratch.report()["findings"]}


def test_magics_are_skipped_however_the_notebook_is_saved(scratch):
    text = notebook(*IPYTHON, "%%time\n" + CLOCK)
    one_string = json.loads(text)
    for cell in one_string["cells"]:
        cell["source"] = "".join(cell["source"]).replace("\n", "\r\n")
    files = {
        "plain.ipynb": text,
        "windows.ipynb": text.replace("\n", "\r\n").encode("utf-8-sig"),
        "one_string.ipynb": json.dumps(one_string),
    }
    assert places(scratch.write(files)) == dict.fromkeys(files, ("PFX101", 6, 8))


def test_a_value_is_followed_between_cells_and_a_string_is_no_magic(scratch):
    maker = 'from datetime import datetime\ndef rules():\n    return f"""\n!Important: {datetime.now()}\n"""'
    scratch.write({"app.ipynb": notebook(maker, CLOCK.replace('f"It is {datetime.now()}. "', "rules()"))})
    (finding,) = scratch.report()["findings"]
    assert (finding["trace"][0]["cell"], finding["trace"][0]["line"]) == (2, 4)
    assert finding["trace"][-1]["cell"] == 3


def test_other_kernels_and_new_empty_files_are_passed_over(scratch):
    in_r = json.loads(notebook("x <- function(y) { y }")) | {"metadata": {"kernelspec": {"language": "R"}}}
    assert scratch.write({"r.ipynb": json.dumps(in_r), "new.ipynb": ""}).found() == []


def test_a_broken_notebook_is_named_with_its_cause(scratch):
    broken = {
        "cut.ipynb": (notebook(CLOCK)[:200], "not valid JSON"),
        "list.ipynb": ("[]", "no list of cells"),
        "source.ipynb": ('{"cells": [{"cell_type": "code", "source": [1]}]}', "cell 1"),
        "syntax.ipynb": (notebook("a = 1", "b = 2\nc = = 3"), "invalid syntax"),
    }
    scratch.write({name: content for name, (content, _) in broken.items()})
    findings = {finding["path"]: finding for finding in scratch.report()["findings"]}
    for name, (_, cause) in broken.items():
        assert findings[name]["code"] == "PFX001"
        assert cause in findings[name]["message"]
    assert (findings["syntax.ipynb"]["cell"], findings["syntax.ipynb"]["line"]) == (3, 2)
