"""One project's analysis, with each finding's standing against the base and the findings on what regressed."""

import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from prefixlint.analyses.comparison import Comparison, Pair
from prefixlint.engine.job import Analysis, Job
from prefixlint.engine.run import analyse
from prefixlint.findings import Finding
from prefixlint.workspace.paths import absolute, relative
from prefixlint.workspace.projects import Project
from prefixlint.workspace.since.base import base_of
from prefixlint.workspace.since.edits import SourceEdits
from prefixlint.workspace.since.git import Repository
from prefixlint.workspace.since.snapshot import Snapshot
from prefixlint.workspace.since.standing import Standings
from prefixlint.workspace.suppressions import UNUSED_CODE, Suppressions
from prefixlint.workspace.texts import Texts
from prefixlint_rules import catalogue

_NO_MARKER_CODE = "PFX310"


class Review:
    """Paths start at the project's root."""

    def __init__(self, project: Project, job: Job, ref: str) -> None:
        self._root, self._repository = project.root, Repository(project.root)
        self.commit = self._repository.merge_base(ref)
        self._texts = Texts(project.root, job.buffers)
        with tempfile.TemporaryDirectory(prefix="prefixlint-") as scratch:
            job = replace(job, draw=True, cache_dir=job.cache_dir or Path(scratch, "cache"))
            wanted = analyse(job)
            # A request may have moved into the given paths, or out of them.
            whole = wanted if job.focus is None else analyse(replace(job, focus=None))
            base = base_of(project, replace(job, buffers={}), self.commit, Path(scratch))
        self.unreadable = base.unreadable
        self._idle_comments = Counter(base.idle_comments)
        before, after = base.snapshot, Snapshot.of(whole, self._texts)
        edits = SourceEdits(self._texts, lambda path: self._repository.file(self.commit, path))
        comparison = Comparison(before.requests, after.requests, before.markers, after.markers, edits)
        standings = Standings(before, after, comparison.earlier, edits)
        findings = [_with_standing(finding, standings, edits) for finding in wanted.findings]
        # That a request has no marker says less than that it has lost one.
        others = [finding for finding in self._heard(findings, project) if finding.code != _NO_MARKER_CODE]
        regressions = list(_regressions(comparison, others))
        explained = {step.span for f in self._heard(regressions, project) for step in f.trace}
        findings = [f for f in findings if f.code != _NO_MARKER_CODE or explained.isdisjoint(s.span for s in f.trace)]
        findings += regressions
        self.analysis: Analysis = replace(wanted, findings=findings)
        in_focus = set(wanted.drawings)
        self.changes: list[Pair] = [
            pair
            for pair in comparison.changes()
            if job.focus is None or pair.after in in_focus or (pair.after is None and _was_in(pair, job.focus))
        ]

    def _heard(self, findings: list[Finding], project: Project) -> list[Finding]:
        """Return the errors and warnings that nothing switches off. Only those can speak for a regression."""
        comments = Suppressions(self._texts)
        return [
            finding
            for finding in findings
            if finding.severity != "hint"
            and project.settings.runs(finding.code, absolute(finding.span.path, self._root))
            and not comments.hide(finding)
        ]

    def with_standing(self, finding: Finding, cwd: str) -> Finding:
        """Judge a finding that the engine does not make, whose path starts at `cwd`."""
        if finding.code == UNUSED_CODE:
            self._idle_comments[finding.message] -= 1
            is_known = self._idle_comments[finding.message] >= 0
        else:
            path = relative(absolute(finding.span.path, cwd), self._root)
            old = self._repository.file(self.commit, path)
            is_known = old is not None and old.split() == self._texts.data(path).split()
        return replace(finding, standing="known" if is_known else "new")

    def old_file(self, path: str) -> bytes | None:
        """Return the base's version of the file at an absolute path."""
        return self._repository.file(self.commit, relative(path, self._root))


def _was_in(pair: Pair, focus: frozenset[str]) -> bool:
    return pair.before is not None and pair.before.span.path in focus


def _with_standing(finding: Finding, standings: Standings, edits: SourceEdits) -> Finding:
    is_known = standings.is_known(finding)
    why = standings.why_worse(finding) if is_known else ""
    paths = {finding.span.path, *(step.span.path for step in finding.trace)}
    if (is_known and not why) or (standings.was_out_of_reach(finding) and not any(map(edits.touches, paths))):
        return replace(finding, standing="known")
    return (
        replace(finding, standing="worse", message=f"{finding.message} {why}")
        if why
        else replace(finding, standing="new")
    )


def _regressions(comparison: Comparison, others: list[Finding]) -> Iterator[Finding]:
    [rule] = (rule for rule in catalogue() if rule.family == "changes")
    for report in rule.load().check_change(comparison, others):
        words = rule.code, rule.name, report.severity, report.message, report.help
        yield Finding(*words, report.span, report.trace, loss=report.loss, standing="new")
