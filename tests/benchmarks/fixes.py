"""Fixes copies of released applications: the code must still compile, and a second run must change nothing.

    python tests/benchmarks/fixes.py PINS [--timeout SECONDS] [--diffs FOLDER]

PINS is a file with one `name==version` on each line. The applications are never run.
"""

import argparse
import difflib
import resource
import shutil
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

from corpus import unpacked

MEMORY = 3_000_000_000
MODES = {"safe": ["--fix"], "unsafe": ["--fix", "--unsafe-fixes"]}


def sources(root):
    return {path: path.read_bytes() for path in root.rglob("*.py") if path.is_file()}


def compiles(data):
    """Unlike parsing, this also refuses a repeated keyword or a misplaced `await`."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            compile(data, "", "exec", dont_inherit=True)
    except (SyntaxError, ValueError):
        return False
    return True


def fix(root, flags, timeout):
    """Return the files that changed, each with its old and new bytes, and what went wrong."""
    before = sources(root)
    try:
        done = subprocess.run(
            [sys.executable, "-m", "prefixlint", "check", "--output-format", "concise", *flags],
            cwd=root,
            capture_output=True,
            text=True,
            timeout=timeout,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY)),
        )
    except subprocess.TimeoutExpired:
        return {}, [f"no answer in {timeout} s"]
    faults = [] if done.returncode in (0, 1) else [f"exit {done.returncode}: {done.stderr.strip()[-200:]}"]
    return {path: (before[path], new) for path, new in sources(root).items() if new != before[path]}, faults


def try_mode(root, flags, timeout):
    changed, faults = fix(root, flags, timeout)
    for path, (old, new) in changed.items():
        if not compiles(old):
            print(f"  {path.relative_to(root)} was fixed, but is too new for this Python to compile")
        elif not compiles(new):
            faults.append(f"{path.relative_to(root)} no longer compiles")
    if not faults:
        again, faults = fix(root, flags, timeout)
        faults += (f"a second run changed {path.relative_to(root)}" for path in again)
    return changed, faults


def diff_of(changed, root):
    for path, versions in sorted(changed.items()):
        old, new = (data.decode(errors="replace").splitlines(True) for data in versions)
        yield from difflib.unified_diff(old, new, *[str(path.relative_to(root))] * 2)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("pins", type=Path)
    parser.add_argument("--timeout", type=int, default=600, help="for each run")
    parser.add_argument("--diffs", type=Path, help="a folder in which to keep what was changed")
    options = parser.parse_args()
    pins = [pin for line in options.pins.read_text().splitlines() if (pin := line.partition("#")[0].strip())]
    failed = set()
    for pin in pins:
        with tempfile.TemporaryDirectory() as folder:
            root = Path(folder, "copy")
            shutil.copytree(unpacked(pin), root, ignore=shutil.ignore_patterns(".prefixlint_cache"))
            for mode, flags in MODES.items():
                changed, faults = try_mode(root, flags, options.timeout)
                print(f"{pin:36} {mode:6} {len(changed):3} files changed  {'; '.join(faults) or 'ok'}", flush=True)
                if faults:
                    failed.add(pin)
                if options.diffs and changed:
                    options.diffs.mkdir(parents=True, exist_ok=True)
                    (options.diffs / f"{pin}.{mode}.diff").write_text("".join(diff_of(changed, root)), "utf-8")
                for path, (old, _) in changed.items():
                    path.write_bytes(old)
    print(f"{len(pins) - len(failed)} of {len(pins)} pass")
    return 1 if failed or not pins else 0


if __name__ == "__main__":
    sys.exit(main())
