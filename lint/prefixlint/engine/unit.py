"""One unit of work: the requests in one file, laid out and judged.

A unit starts from a fresh evaluator, so its result depends on what it reads and on nothing that ran before it.
"""

from __future__ import annotations

import os
import traceback

from prefixlint.engine.records import SYNTAX, KeptInterests, Result
from prefixlint.knowledge.tables import Tables
from prefixlint.limits import LIMITS
from prefixlint.requests.triggers import Triggers
from prefixlint.source.files import Files
from prefixlint.source.interests import Interests
from prefixlint.source.project import Project
from prefixlint.source.words import key_of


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
                # Importing the evaluator takes longer than all the rest of a run that does not need it.
                from prefixlint.engine.judging import judge

                judge(module, project, self.tables, self.triggers, self.draws, result)
                result["interests"] = None if project.unreadable else _kept(project.interests)
            if project.unreadable:
                from prefixlint.engine.judging import judge_unreadable

                judge_unreadable(project, result)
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


def _kept(interests: Interests) -> KeptInterests:
    return KeptInterests(
        names=b" ".join(sorted({key_of(name) for name in interests.names if name})).decode(),
        words=" ".join(sorted(interests.words)),
        patterns=sorted(interests.patterns),
        surveyed=sorted(interests.surveyed),
        whole=sorted(interests.whole),
    )
