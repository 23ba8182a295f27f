"""The base's snapshot: made from git's objects under today's settings, and kept for the next run."""

import contextlib
import json
import os
import shutil
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from prefixlint.engine.cache import stamp
from prefixlint.engine.job import Analysis, Job
from prefixlint.engine.run import analyse
from prefixlint.errors import UsageError
from prefixlint.source.files import digest
from prefixlint.workspace.discovery import is_in_foreign, walk
from prefixlint.workspace.paths import absolute, below, relative
from prefixlint.workspace.projects import Project
from prefixlint.workspace.saving import save
from prefixlint.workspace.since.export import export
from prefixlint.workspace.since.git import Repository
from prefixlint.workspace.since.snapshot import Snapshot
from prefixlint.workspace.suppressions import Suppressions
from prefixlint.workspace.texts import Texts

_MOST_KEPT = 4


class Base(NamedTuple):
    snapshot: Snapshot
    idle_comments: list[str]
    """The message of each unused-suppression finding."""
    unreadable: dict[str, str]
    """The files that could not be analysed, each with the reason."""


def base_of(project: Project, job: Job, commit: str, scratch: Path) -> Base:
    """Call it after `job` has been run: the base starts from that cache, so only what differs is analysed."""
    folder = project.cache_folder
    file = folder and absolute(f"base-{digest(f'{commit} {stamp(job.tables)}'.encode())}.json", folder)
    if file and (kept := _kept(file, project)):
        return kept
    root = scratch / "base"
    export(Repository(project.root), commit, root)
    if job.cache_dir and job.cache_dir.is_dir():
        with contextlib.suppress(OSError):
            shutil.copytree(job.cache_dir, scratch / "base-cache", ignore=shutil.ignore_patterns("base-*"))
    listed = _listed(project, root)
    files = _chosen(listed, project)
    job = replace(job, root=root, files=files, focus=None, named=frozenset(), cache_dir=scratch / "base-cache")
    job = replace(job, named=frozenset(_edited(files, root, project)))
    analysis = analyse(job)
    unreadable = _unreadable(analysis)
    if unreadable:
        analysis = analyse(replace(job, files=_with_stand_ins(unreadable, files, root, project)))
    texts = Texts(str(root), {})
    base = Base(Snapshot.of(analysis, texts), _idle_comments(analysis, files, texts), unreadable)
    if file and not unreadable:  # its stand-ins change with the working tree
        _keep(file, json.dumps([listed, files, base.snapshot.as_rows(), base.idle_comments], separators=(",", ":")))
    return base


def _listed(project: Project, root: Path) -> list[str]:
    top = root.as_posix()
    found = {relative(path, top) for path in walk(top, top, project.settings._replace(excludes=())).sources}
    named = (relative(path, project.root) for path in project.sources)
    return sorted(found.union(path for path in named if (root / path).is_file()))


def _chosen(listed: Iterable[str], project: Project) -> list[str]:
    """Return the files that are checked today, and the deleted ones that would be."""

    def is_wanted(path: str) -> bool:
        if path in project.sources or os.path.lexists(path):
            return path in project.sources
        is_apart = any(below(path, folder) for folder in project.nested)
        return not (is_apart or project.settings.is_excluded(path) or is_in_foreign(path, project.root))

    return [path for path in listed if is_wanted(f"{project.root.rstrip('/')}/{path}")]


def _edited(files: list[str], root: Path, project: Project) -> list[str]:
    before, after = Texts(str(root), {}), Texts(project.root, {})
    return [path for path in files if before.data(path) != after.data(path)]


def _unreadable(analysis: Analysis) -> dict[str, str]:
    broken = {finding.span.path: finding.message for finding in analysis.findings if finding.rule == "unreadable-file"}
    return broken | {failure.path: failure.message for failure in analysis.failures}


def _with_stand_ins(broken: Iterable[str], files: list[str], root: Path, project: Project) -> list[str]:
    """Put today's version in the place of each broken file, so that nothing in it looks new."""
    before, after = Texts(str(root), {}), Texts(project.root, {})
    added = sorted({relative(path, project.root) for path in project.sources}.difference(files))
    successors = []
    for path in broken:
        names = [path]
        if not os.path.isfile(absolute(path, project.root)):
            lines = set(before.data(path).split(b"\n"))
            names = [name for name in added if 2 * len(lines.intersection(after.data(name).split(b"\n"))) > len(lines)]
        for name in names:
            if not any(step.is_symlink() for step in (root / name, *(root / name).parents) if root in step.parents):
                (root / name).parent.mkdir(parents=True, exist_ok=True)
                (root / name).write_bytes(after.data(name))
                successors.append(name)
    return sorted({*files, *successors})


def _idle_comments(analysis: Analysis, files: list[str], texts: Texts) -> list[str]:
    suppressions = Suppressions(texts)
    for finding in analysis.findings:
        suppressions.hide(finding)
    return [finding.message for path in files for finding in suppressions.unused(path, lambda code, path: True)]


def _kept(file: str, project: Project) -> Base | None:
    try:
        head, _, body = Path(file).read_bytes().partition(b"\n")
    except OSError:
        return None
    if head.decode(errors="replace") != digest(body):
        return None
    listed, files, rows, idle_comments = json.loads(body)
    return Base(Snapshot.from_rows(rows), idle_comments, {}) if files == _chosen(listed, project) else None


def _keep(file: str, body: str) -> None:
    with contextlib.suppress(OSError, UsageError):  # a run that cannot keep it is only slower next time
        folder = Path(file).parent
        for old in sorted(folder.glob("base-*"), key=os.path.getmtime, reverse=True)[_MOST_KEPT - 1 :]:
            old.unlink()
        if not (folder / ".gitignore").exists():
            save(str(folder / ".gitignore"), "*\n", str(folder))
        save(file, f"{digest(body.encode())}\n{body}", str(folder))
