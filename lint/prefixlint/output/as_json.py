"""The JSON formats of `check` and `map`. Keys may be added, never removed."""

import json
from dataclasses import asdict
from typing import Any

from prefixlint.drawing import Drawing
from prefixlint.findings import Finding
from prefixlint.output.concise import tally
from prefixlint.output.places import Place
from prefixlint.workspace.pipeline import Outcome
from prefixlint.workspace.texts import Texts


def dump(document: object) -> str:
    # ASCII, so that it is the same in any locale and holds no control character.
    return json.dumps(document, indent=2) + "\n"


def render(outcome: Outcome) -> str:
    return _document(outcome, findings=[_finding(finding, outcome.texts) for finding in outcome.findings])


def render_statistics(outcome: Outcome) -> str:
    rows = [{"code": code, "rule": rule, "count": count} for code, rule, count in tally(outcome.findings)]
    return _document(outcome, statistics=rows)


def render_map(outcome: Outcome) -> str:
    return _document(outcome, requests=[_drawing(*drawn, outcome.texts) for drawn in outcome.drawings.items()])


def _document(outcome: Outcome, **body: object) -> str:
    failures = [asdict(failure) for failure in outcome.failures]
    return dump({"version": 1, **body, "summary": asdict(outcome.counts), "failures": failures})


def _finding(finding: Finding, texts: Texts) -> dict[str, Any]:
    return {
        "code": finding.code,
        "rule": finding.rule,
        "severity": finding.severity,
        "message": finding.message,
        "help": finding.help,
        **Place.of(finding.span, texts).as_json(),
        "trace": [
            {**Place.of(step.span, texts).as_json(), "kind": step.kind, "note": step.note} for step in finding.trace
        ],
        "fix": finding.fix and {"title": finding.fix.title, "safe": finding.fix.safe},
        "tokens_lost": finding.tokens_lost,
        "dollars_per_thousand": finding.dollars_per_thousand,
        "cost_is_lower_bound": finding.loss and finding.loss.is_lower_bound,
    }


def _drawing(drawing: Drawing, findings: list[Finding], texts: Texts) -> dict[str, Any]:
    return {
        **Place.of(drawing.span, texts).as_json(),
        "api": drawing.api,
        "model": drawing.model,
        "partial": drawing.partial,
        "callers": [Place.of(caller, texts).as_json() for caller in drawing.callers],
        "parts": [
            {
                "tier": part.tier,
                "label": part.label,
                **Place.of(part.span, texts).as_json(),
                "excerpt": part.excerpt,
                "tokens": part.tokens,
                "whole": part.whole,
                "pace": part.pace,
                "reason": part.reason,
                "optional": part.optional,
                "breakpoints": part.breakpoints,
            }
            for part in drawing.parts
        ],
        "cached_parts": drawing.cached_parts,
        "verdict": drawing.verdict,
        "findings": [_finding(finding, texts) for finding in findings],
    }
