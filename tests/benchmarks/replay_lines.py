"""Plant a value that no rule knows in real applications' system prompts, and see which line `replay` names.

Each log is built from the application's own literal, by code that shares nothing with replay's.
"""

import argparse
import ast
import json
import random
import re
import shutil
import subprocess
import sys
import tempfile
import warnings
from collections import Counter
from pathlib import Path

from corpus import unpacked

FIRST_SEEN = """agentscope==2.0.11 anton-agent==2.26.9.13.2 browser-use==0.13.14 code-muse==0.1.77 google-adk==2.17.1
hermes-agent==0.19.0 kader==2.14.5 llmcode-cli==2.15.2 luckydofficial-code==1.3.5 mag-agent==1.4.0"""
VALUE = "pressure.reading()"
READINGS = ("quartz", "heron", "maple", "ember")
PADDING = "Padding, so that the prefix is long enough to cache. " * 200
NOT_PRODUCT = re.compile(r"(^|/)(tests?|examples?|docs?|scripts)/|test_")

# Each way gives the code that takes the literal's place, and the text that it makes around a reading.
WAYS = {
    "head": lambda code, one, two: (f'(f"{{{VALUE}}} " + ({code}))', f"\0 {one}{two}"),
    "labelled tail": lambda code, one, two: (f'(({code})\n + f"\\nQueue: {{{VALUE}}}")', f"{one}{two}\nQueue: \0"),
    "bare tail": lambda code, one, two: (f'(({code}) + "\\n"\n + str({VALUE}))', f"{one}{two}\n\0"),
    "joined": lambda code, one, two: (
        f'"\\n\\n".join([\n({code}),\n"Shift: %s" % {VALUE},\n])',
        f"{one}{two}\n\nShift: \0",
    ),
    "middle": lambda code, one, two: (f'({one!r}\n + f"Mode {{{VALUE}}}. "\n + {two!r})', f"{one}Mode \0. {two}"),
    "replaced": lambda code, one, two: (f'({one + "<<v>> " + two!r}\n.replace("<<v>>", {VALUE}))', f"{one}\0 {two}"),
}


def system_prompts(folder):
    """Yield each literal that opens like a system prompt."""
    for file in sorted(folder.rglob("*.py")):
        source = file.read_bytes()
        if NOT_PRODUCT.search(file.relative_to(folder).as_posix()) or b"You are " not in source:
            continue
        try:
            tree = ast.parse(source)
        except SyntaxError:
            continue
        for parent in ast.walk(tree):
            if not isinstance(parent, ast.Expr | ast.JoinedStr | ast.Compare | ast.MatchValue):
                for node in ast.iter_child_nodes(parent):
                    if len(text := rendered(node)) > 80 and text.lstrip().startswith("You are "):
                        yield file.relative_to(folder), node


def rendered(node):
    """The application's other values stay the same from one request to the next."""
    if isinstance(node, ast.JoinedStr):
        return "".join(part.value if isinstance(part, ast.Constant) else "unchanged" for part in node.values)
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else ""


def plant(source, node, way):
    """Return the file with the value in it, the value's line, and the prompt with a null where a reading goes."""
    lines, text = source.splitlines(keepends=True), rendered(node)
    start = sum(map(len, lines[: node.lineno - 1])) + node.col_offset
    end = sum(map(len, lines[: node.end_lineno - 1])) + node.end_col_offset
    cut = text.rfind(" ", 0, len(text) // 2) + 1
    code, prompt = WAYS[way](source[start:end].decode(), text[:cut], text[cut:])
    planted = source[:start] + code.encode() + source[end:]
    ast.parse(planted)
    prompt = re.sub(r"(?<!\{)\{\w+\}", "unchanged", prompt).replace("{{", "{").replace("}}", "}")
    return planted, planted[: planted.index(VALUE.encode())].count(b"\n") + 1, prompt


def named(folder, prompt):
    def request(reading):
        marked = {"type": "text", "text": PADDING, "cache_control": {"type": "ephemeral"}}
        system = [{"type": "text", "text": prompt.replace("\0", reading)}, marked]
        return json.dumps({"model": "claude-opus-5", "system": system, "messages": [{"role": "user", "content": "Hi"}]})

    command = [sys.executable, "-m", "prefixlint", "replay", "-", "--output-format", "json"]
    done = subprocess.run(command, cwd=folder, input="\n".join(map(request, READINGS)), capture_output=True, text=True)
    sources = (cause["source"] for cause in json.loads(done.stdout or sys.exit(done.stderr))["causes"])
    return {(source["path"], source["line"]) for source in sources if source}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pins", nargs="*", default=FIRST_SEEN.split(), metavar="NAME==VERSION")
    parser.add_argument("--plants", type=int, default=1, help="how many to try in each application, one at a time")
    parser.add_argument("--unplanted", action="store_true", help="keep the source as it is, so that any line is wrong")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    results = Counter()
    for number, pin in enumerate(options.pins):
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(shutil.copytree(unpacked(pin), Path(scratch, "app")))
            sites = list(system_prompts(folder))
            if not sites:
                print(f"{pin:32} has no such literal")
            for turn, (path, node) in enumerate(random.Random(pin).sample(sites, min(options.plants, len(sites)))):
                way, source = list(WAYS)[(number + turn) % len(WAYS)], (folder / path).read_bytes()
                planted, line, prompt = plant(source, node, way)
                (folder / path).write_bytes(source if options.unplanted else planted)
                found = named(folder, prompt)
                (folder / path).write_bytes(source)
                result = (
                    "right"
                    if found == {(path.as_posix(), line)} and not options.unplanted
                    else "wrong"
                    if found
                    else "none"
                )
                results[result] += 1
                print(f"{pin:32} {way:14} {result:6} {path}:{line}", *(found if result == "wrong" else ()), flush=True)
    print(f"{results['right']} right, {results['none']} with no line, {results['wrong']} wrong")
    return bool(results["wrong"]) or (results["right"] < 0.8 * results.total() and not options.unplanted)


if __name__ == "__main__":
    sys.exit(main())
