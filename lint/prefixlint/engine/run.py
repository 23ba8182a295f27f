"""Analysing a project: one unit for each file, from the cache where it can be, then one result for them all."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from prefixlint.engine.cache import Cache
from prefixlint.engine.job import Analysis, Failure, Job, RequestSeen
from prefixlint.engine.records import SYNTAX, Request, Result, drawing_of, finding_of
from prefixlint.source.files import Files
from prefixlint.span import Span


def analyse(job: Job) -> Analysis:
    files = Files(job.root, job.files, job.buffers)
    cache = Cache(job.cache_dir, files, job.tables) if job.cache_dir and not job.draw else None
    results = cache.load() if cache else {}
    # In a large project, a file that no prompt needs counts as broken only in a run that names it.
    units = [
        unit for path in job.files for unit in (path, SYNTAX + path)[: 2 if files.is_small or path in job.named else 1]
    ]
    tasks = [unit for unit in units if unit not in results]
    if tasks:
        results.update(_fresh(job, files, tasks, cache.read_by(tasks) if cache else set()))
    if cache and (tasks or cache.is_stale) and not job.buffers:
        cache.save(results)
    return _gathered(job, {unit: results[unit] for unit in units})


def _fresh(job: Job, files: Files, tasks: list[str], reread: set[str]) -> Iterator[tuple[str, Result]]:
    # The workers are imported only when the cache does not have every answer.
    from prefixlint.engine.workers import run_all

    for done, (path, result) in enumerate(run_all(files, job, tasks, reread), 1):
        files.found.update(result["found"])
        result["found"] = {}
        yield path, result
        if job.progress:
            job.progress(done, len(tasks))


def _gathered(job: Job, results: Mapping[str, Result]) -> Analysis:
    findings = [finding_of(row) for result in results.values() for row in result["findings"]]
    settled = {(Span(*cause), Span(*entry)) for result in results.values() for cause, entry in result["settled"]}
    tentative = (finding_of(row) for result in results.values() for row in result["tentative"])
    findings += (finding for finding in tentative if (finding.cause, finding.span) not in settled)

    requests = _distinct([request for result in results.values() for request in result["requests"]])
    requests = [request for request in requests if job.focus is None or not job.focus.isdisjoint(request["paths"])]
    views: dict[Span, list[Request]] = {}
    for request in requests:
        views.setdefault(Span(*request["span"]), []).append(request)
    failures = {unit.removeprefix(SYNTAX): result["failure"] for unit, result in results.items() if result["failure"]}
    return Analysis(
        findings,
        [
            RequestSeen(span, all(view["understood"] for view in seen), any(view["limited"] for view in seen))
            for span, seen in views.items()
        ],
        list(dict.fromkeys(drawing_of(request["drawing"]) for request in requests if request["drawing"])),
        [Failure(path, failure) for path, failure in failures.items()],
    )


def _distinct(requests: list[Request]) -> list[Request]:
    """Leave out a prompt that is known by its shape if it is also seen as a part of a whole request."""
    covered = {tuple(place) for request in requests if not request["is_partial"] for place in request["places"]}

    def is_a_part(request: Request) -> bool:
        has_the_same_text = bool(request["places"]) and covered.issuperset(map(tuple, request["places"]))
        return request["is_fragment"] or tuple(request["span"]) in covered or has_the_same_text

    return [request for request in requests if not (request["is_partial"] and is_a_part(request))]
