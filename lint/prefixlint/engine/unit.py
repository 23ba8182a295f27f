"""One unit of work: the requests in one file, laid out and judged.

A unit starts from a fresh evaluator, so its result depends on what it reads and on nothing that ran before it.
"""

from __future__ import annotations

import functools
import os
import traceback
from collections.abc import Iterable, Iterator
from contextlib import closing
from types import ModuleType

from prefixlint.engine.records import SYNTAX, KeptInterests, Request, Result, drawing_row, finding_row
from prefixlint.findings import Finding, Fix
from prefixlint.knowledge.tables import Tables
from prefixlint.layouts.draw import draw, is_limited, is_understood, system_places
from prefixlint.layouts.layout import Layout
from prefixlint.layouts.prefix import Prefix
from prefixlint.layouts.shapes import MARKED
from prefixlint.layouts.survey import Survey
from prefixlint.layouts.triggers import Triggers
from prefixlint.layouts.usage import tallies
from prefixlint.limits import LIMITS
from prefixlint.source.files import Files
from prefixlint.source.interests import Interests
from prefixlint.source.module import Module
from prefixlint.source.project import Project
from prefixlint.source.words import key_of
from prefixlint.span import Span
from prefixlint.values.effort import within
from prefixlint.values.trail import Certainty
from prefixlint_rules import Rule, catalogue
from prefixlint_rules.support.reports import Report
from prefixlint_rules.support.traces import entry_of


@functools.cache
def _rules(hook: str) -> list[tuple[Rule, ModuleType]]:
    return [(rule, module) for rule in catalogue() if hasattr(module := rule.load(), hook)]


class Worker:
    def __init__(self, files: Files, tables: Tables, draws: bool) -> None:
        self.files = files
        self.tables = tables
        self.triggers = Triggers(tables.shapes)
        self.draws = draws

    def run(self, unit: str) -> Result:
        project = Project(self.files)
        result = Result(
            findings=[],
            tentative=[],
            settled=[],
            requests=[],
            interests=None,
            failure="",
            reads=[],
            searches=[],
            found={},
        )
        try:
            if unit.startswith(SYNTAX):
                project.parse_whole(unit.removeprefix(SYNTAX))
            elif self._may_hold_a_prompt(unit, project) and (module := project.module(unit)):
                with closing(Survey(project, self.tables, self.triggers)) as survey:
                    self._judge(module, survey, result)
                result["interests"] = None if project.unreadable else _kept(project.interests)
            for rule, code in _rules("check_unreadable") if project.unreadable else ():
                reports = (code.check_unreadable(*item) for item in sorted(project.unreadable.items()))
                result["findings"] += (finding_row(_finding(rule, report, project)) for report in reports)
        except Exception as error:
            last = traceback.extract_tb(error.__traceback__)[-1]
            result["failure"] = f"{type(error).__name__}: {error} ({os.path.basename(last.filename)}:{last.lineno})"
        result["reads"], result["searches"] = sorted(project.reads), sorted(project.searches)
        result["found"] = {query: self.files.found[query] for query in project.searches}
        return result

    def _may_hold_a_prompt(self, path: str, project: Project) -> bool:
        data = project.data(path)
        is_refused = data is None or len(data) > LIMITS.source_bytes  # which is reported
        return is_refused or self.triggers.may_hold_a_prompt(self.files.searchable(path), self.files.words(path))

    def _judge(self, module: Module, survey: Survey, result: Result) -> None:
        sure: list[Finding] = []
        tentative: list[Finding] = []
        settled = set()
        layouts = survey.layouts(module)
        for layout in layouts:
            with survey.working_on(layout):
                (tentative if layout.is_partial else sure).extend(_findings(layout, survey.project))
                if not layout.is_partial:
                    settled |= set(_judged(layout))
            if layout.shape is not MARKED and not layout.is_superseded:
                with survey.working_on(layout):
                    result["requests"].append(self._request(layout))
        for tally in tallies(survey, module, layouts):
            for rule, code in _rules("check_usage"):
                sure += (_finding(rule, report, survey.project) for report in code.check_usage(tally))
        result["findings"] = [finding_row(finding) for finding in dict.fromkeys(sure)]
        result["tentative"] = [finding_row(finding) for finding in dict.fromkeys(tentative)]
        result["settled"] = [list(pair) for pair in sorted(settled)]

    def _request(self, layout: Layout) -> Request:
        leaves = [leaf for block in layout.blocks if not block.is_history for leaf in layout.walk(block).leaves]
        places = [layout.span, *layout.context.callers, *(block.span for block in layout.blocks)]
        places += [step.span for leaf in leaves for step in leaf.trail]
        texts = within(LIMITS.turn_steps, lambda: system_places(layout), list[Span]())
        made = [*texts, layout.arguments.at, *layout.context.callers]
        made += [getattr(block.message, "at", block.span) for block in layout.tier("system")]
        return Request(
            span=list(layout.span),
            paths=sorted({place.path for place in (*places, *texts)}),
            places=[list(span) for span in dict.fromkeys(texts if layout.is_partial else made)],
            is_partial=layout.is_partial,
            is_fragment=layout.is_partial and not layout.shape.agent and not layout.tier("system", "messages"),
            understood=is_understood(layout),
            limited=is_limited(layout),
            drawing=drawing_row(draw(layout)) if self.draws else None,
        )


def _kept(interests: Interests) -> KeptInterests:
    return KeptInterests(
        names=b" ".join(sorted({key_of(name) for name in interests.names if name})).decode(),
        words=" ".join(sorted(interests.words)),
        patterns=sorted(interests.patterns),
        surveyed=sorted(interests.surveyed),
        whole=sorted(interests.whole),
    )


def _findings(layout: Layout, project: Project) -> Iterator[Finding]:
    for rule, code in _rules("check"):
        if layout.shape is not MARKED or getattr(code, "READS_LONE_MARKERS", False):
            yield from (_finding(rule, report, project) for report in code.check(layout))


def _judged(layout: Layout) -> Iterator[tuple[object, ...]]:
    for block, influence in Prefix.of(layout).influences:
        if (block.role == "system" or block.tier == "tools") and influence.certainty is not Certainty.DOUBTFUL:
            yield influence.span, entry_of(influence)


def _finding(rule: Rule, report: Report, project: Project) -> Finding:
    fix = _first_that_fits(report.fixes, project) if report.severity != "hint" else None
    return Finding(rule.code, rule.name, report.severity, report.message, report.help, report.span, report.trace, fix)


def _first_that_fits(fixes: Iterable[Fix], project: Project) -> Fix | None:
    for fix in fixes:
        from prefixlint.fixes.applicable import plan_for
        from prefixlint.fixes.code import Code

        if module := project.module(fix.spans[0].path) if fix.spans[0].path.endswith(".py") else None:
            code = Code(module.tree, module.lines)
            plan = plan_for(fix, code)
            for name in code.names_sought:
                project.look_for(name)
            if plan:
                return fix
    return None
