"""What `--diff` shows."""

import difflib
import io

from prefixlint.output.terminal import Terminal, printable

_STYLES = {"+": "green", "-": "red", "@": "cyan"}


def render(path: str, before: bytes, after: bytes) -> bytes:
    """Return a unified diff of the bytes as they are, which `patch -p0` or `git apply -p0` takes."""
    # A tab ends the name, for the tools that would stop at a space.
    name = printable(path).encode() + (b"\t" if " " in path else b"")
    old, new = io.BytesIO(before).readlines(), io.BytesIO(after).readlines()
    lines = difflib.diff_bytes(difflib.unified_diff, old, new, name, name)
    return b"".join(line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n" for line in lines)


def for_terminal(patch: bytes, terminal: Terminal) -> str:
    lines = (printable(line.decode(errors="replace").expandtabs(4)) for line in patch.splitlines())
    return "".join(terminal.paint(line, _STYLES.get(line[:1], "")) + "\n" for line in lines)
