"""Ignore comments: which findings they hide, and which of them hide nothing."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from prefixlint.findings import Finding
from prefixlint.span import Span
from prefixlint.workspace.names import find_rule, unknown_rule
from prefixlint.workspace.texts import Texts, is_python

UNUSED_CODE = "PFX002"
# No run can tell that a comment for one of these is idle: a regression is gone once it has been merged.
_NEVER_IDLE = UNUSED_CODE, "PFX501"
_DIRECTIVE = re.compile(r"#[-+]?\s*prefixlint:\s*ignore(?P<file>-file)?(?![\w-])(?:\s*\[(?P<names>[^\]]*)\])?")


class _Comment(NamedTuple):
    span: Span
    names: list[str]
    lines: range | None
    """None for the whole file."""
    used: set[str]

    def hides(self, code: str, line: int) -> bool:
        if self.lines is not None and line not in self.lines:
            return False
        naming = {name for name in self.names if (rule := find_rule(name)) and rule.code == code}
        self.used.update(naming)
        return bool(naming)


class Suppressions:
    def __init__(self, texts: Texts) -> None:
        self._texts = texts
        self._comments: dict[str, list[_Comment]] = {}

    def hide(self, finding: Finding) -> bool:
        """Say whether a comment on the finding's statement, or on its cause's, names its rule."""
        # Every comment is asked, so that each one that applies counts as used.
        places = finding.span, finding.cause
        hits = [comment.hides(finding.code, span.line) for span in places for comment in self._in(span.path)]
        return any(hits)

    def unused(self, path: str, was_run: Callable[[str, str], bool]) -> Iterator[Finding]:
        """Report a file's idle comments. Call it once every finding has been through `hide`."""
        for comment in self._in(path):
            faults = [] if comment.names else ["names no rule, so it hides nothing"]
            advice = "Name the rule in square brackets: `ignore[clock-in-prefix]`. `prefixlint rule` lists them."
            for name in comment.names:
                rule = find_rule(name)
                if rule is None:
                    faults.append(f"names an {unknown_rule(name)}")
                elif name not in comment.used and rule.code not in _NEVER_IDLE and was_run(rule.code, path):
                    faults.append(f"hides no `{rule.name}` finding")
                    advice = "Remove it, or move it to the statement that the finding or its cause is on."
            if faults:
                message = f"This ignore comment {' and '.join(faults)}"
                yield Finding(UNUSED_CODE, "unused-suppression", "warning", message, advice, comment.span)

    def _in(self, path: str) -> list[_Comment]:
        if path not in self._comments:
            self._comments[path] = list(self._read(path)) if b"prefixlint:" in self._texts.data(path) else []
        return self._comments[path]

    def _read(self, path: str) -> Iterator[_Comment]:
        lines = self._texts[path].lines
        for line, column, covered in (_python_comments if is_python(path) else _template_comments)(lines):
            for match in _DIRECTIVE.finditer(lines[line - 1], column):
                span = Span(path, line, match.start() + 1, line, match.end() + 1)
                names = (match["names"] or "").replace(",", " ").split()
                yield _Comment(span, names, None if match["file"] else covered, set())


def _python_comments(lines: list[str]) -> Iterator[tuple[int, int, range]]:
    """Yield each comment's place, with the lines of the statement that it is in or, on a line of its own, above."""
    import tokenize

    layout = tokenize.NL, tokenize.INDENT, tokenize.DEDENT, tokenize.ENDMARKER
    waiting: list[tuple[int, int]] = []
    first = 0
    try:
        # Without their indentation, which says nothing about where a statement ends and may be what is broken.
        for token in tokenize.generate_tokens((line.lstrip() + "\n" for line in lines).__next__):
            if token.type == tokenize.COMMENT:
                line = lines[token.start[0] - 1]
                waiting.append((token.start[0], max(line.rfind(token.string), 0)))
            elif token.type == tokenize.NEWLINE:
                yield from ((*place, range(first, token.start[0] + 1)) for place in waiting)
                waiting, first = [], 0
            elif token.type not in layout:
                first = first or token.start[0]
    except (tokenize.TokenError, SyntaxError, ValueError):
        pass  # The comments ahead of the fault still count, so a broken file can be ignored from its top.
    yield from ((line, column, range(line, line + 1)) for line, column in waiting)


def _template_comments(lines: list[str]) -> Iterator[tuple[int, int, range]]:
    """A comment in Jinja or YAML covers its own line and, if it stands alone, the next."""
    for number, line in enumerate(lines, 1):
        if "prefixlint:" in line:
            yield number, 0, range(number, number + (2 if line.lstrip().startswith(("{#", "#")) else 1))
