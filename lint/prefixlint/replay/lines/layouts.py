"""The line for a miss that no text explains, such as a trimmed history: what `check` reports for that request."""

import functools
from collections.abc import Sequence

from prefixlint.drawing import Drawing
from prefixlint.findings import Finding
from prefixlint.replay.lines.finder import Source
from prefixlint.replay.lines.pieces import Place, normal
from prefixlint.replay.prompt import Prompt
from prefixlint.workspace.paths import absolute
from prefixlint.workspace.pipeline import Order, lint

# The rules whose cause is in how a request is built, and not in a value that its text holds.
_STRUCTURAL = (
    *("unordered-iteration", "varying-tools", "history-rewritten", "setting-changes-mid-conversation"),
    *("volatile-cache-key", "missing-breakpoint", "breakpoint-on-varying-block", "breakpoint-on-placeholder"),
    *("lookback-exceeded", "cold-fan-out", "ttl-mismatch", "prefix-below-minimum", "fork-rebuilds-prefix"),
    *("too-many-breakpoints", "ttl-order", "uncacheable-block", "invalid-cache-control", "invalid-prewarm"),
)
_PROBE = 60
_TELLING = 24


class Layouts:
    def __init__(self, folder: str, cwd: str, config: str | None) -> None:
        self._order = Order([folder], cwd, config=config, flags={"no-cache": True}, draw=True)

    @functools.cached_property
    def _drawings(self) -> dict[Drawing, list[Finding]]:
        return lint(self._order).drawings

    def find(self, prompt: Prompt, rules: Sequence[str]) -> Source | None:
        """The traffic and a rule must agree on the fault, in a request whose fixed text is this one's."""
        if not (rules := [rule for rule in rules if rule in _STRUCTURAL]):
            return None
        text = normal("\n".join(block.text for block in prompt.blocks))
        places = {
            Place(absolute(finding.span.path, self._order.cwd), finding.span.line)
            for drawing, findings in self._drawings.items()
            for finding in findings
            if finding.rule in rules and finding.severity != "hint" and _draws(drawing, text)
        }
        return Source(places.pop()) if len(places) == 1 else None


def _draws(drawing: Drawing, text: str) -> bool:
    fixed = [part for part in drawing.parts if part.pace == "fixed" and part.tier != "tools" and not part.optional]
    # An excerpt shows an expression in braces.
    probes = [normal(part.excerpt.partition("{")[0]).strip()[:_PROBE] for part in fixed]
    return sum(map(len, probes)) >= _TELLING and all(probe in text for probe in probes)
