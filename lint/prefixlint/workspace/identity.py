"""What makes a finding the same one after its code has been moved or reformatted.

It is known by its cause, since that is reported once, from whichever request happens to be checked.
Baselines hold these fingerprints, so changing how they are made needs a new baseline version.
"""

import hashlib
import re

from prefixlint.findings import Finding
from prefixlint.span import Span
from prefixlint.workspace.texts import Texts

_COMMENT = re.compile(r"(?:^|\s)#\s.*")
_FORMATTING = re.compile(r"""(?i)\b[rbfu]{1,2}(?=["'])|[\s"'(),\\]""")
_DEFINITION = re.compile(r"(?:async\s+def|def|class)\s+(\w+)")


def essence(source: str) -> str:
    """Return what is left of code without its comments and all that a formatter may change."""
    return _FORMATTING.sub("", _COMMENT.sub("", source))


def fingerprint(finding: Finding, texts: Texts) -> str:
    cause = essence(texts.covered(finding.cause))
    return hashlib.sha256(f"{finding.code} {cause}".encode(errors="replace")).hexdigest()[:16]


def scope(span: Span, texts: Texts) -> str:
    """Return the dotted name of the definitions around a place.

    It only tells copies apart, so indentation is evidence enough and no file has to be parsed.
    """
    names: list[str] = []
    depth = None
    for line in reversed(texts[span.path].lines[: span.line]):
        code = line.lstrip()
        indent = len(line) - len(code)
        if depth is None:
            depth = indent + 1
        if indent < depth and (match := _DEFINITION.match(code)):
            names.append(match[1])
            depth = indent
    return ".".join(reversed(names))


def bodies(lines: list[str], name: str) -> list[str]:
    """Return each definition of a name, from its decorators up to the next definition that is not inside it."""
    found: list[str] = []
    decorators: list[str] = []
    depth = None
    for line in lines:
        code = line.lstrip()
        indent = len(line) - len(code)
        if code.startswith("@"):
            decorators.append(line)
            continue
        if (match := _DEFINITION.match(code)) and (depth is None or indent <= depth):
            depth = indent if match[1] == name else None
        if depth is not None:
            found += [*decorators, line]
        decorators = []
    return found
