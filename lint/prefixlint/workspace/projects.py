"""From the paths that were given to the projects that hold them.

Paths choose what is reported, not what is understood: a project is listed whole even if one file was given.
"""

import os
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field

from prefixlint.errors import UsageError
from prefixlint.workspace.discovery import CACHE_FOLDER, SOURCE_SUFFIXES, Listing, is_in_foreign, walk
from prefixlint.workspace.paths import absolute, below, relative, upwards
from prefixlint.workspace.settings import Settings, settings_in

_MARKERS = ("pyproject.toml", "prefixlint.toml", ".git")


@dataclass
class Project:
    """All paths are absolute."""

    root: str
    marked: bool
    """False if nothing marks the root, so that only what was given belongs to the project."""
    settings: Settings
    folders: list[str] = field(default_factory=list)
    named: set[str] = field(default_factory=set)
    excluded: set[str] = field(default_factory=set)
    """Paths that were given but are not checked."""
    sources: set[str] = field(default_factory=set)
    others: set[str] = field(default_factory=set)
    closed: list[tuple[str, str]] = field(default_factory=list)
    nested: list[str] = field(default_factory=list)
    """Folders that are checked as projects of their own."""

    @property
    def cache_folder(self) -> str | None:
        home = self.root if self.marked else next(iter(self.folders), None)
        return absolute(CACHE_FOLDER, home) if home and self.settings.cache else None

    def spans(self, path: str) -> bool:
        """Say whether a path, which need not exist, is one that was given or lies under one."""
        return path in self.named or (_is_under(path, self.folders) and not _is_under(path, self.nested))

    def is_given(self, path: str) -> bool:
        """Say whether a file's findings were asked for."""
        if not self.spans(path):
            return False
        return path in self.sources if path.endswith(SOURCE_SUFFIXES) else not self.settings.is_excluded(path)


def find_projects(
    paths: Sequence[str], buffers: Collection[str], cwd: str, settings_for: Callable[[str], Settings]
) -> list[Project]:
    projects: dict[tuple[str, bool], Project] = {}

    def add(path: str) -> Project:
        is_folder = path not in buffers and os.path.isdir(path)
        root, marked = _root_of(path if is_folder else os.path.dirname(path))
        if outer := next((project for project in projects.values() if _takes_in(project, root, cwd)), None):
            root, marked = outer.root, outer.marked
        if (root, marked) not in projects:
            projects[root, marked] = Project(root, marked, settings_for(root))
        project = projects[root, marked]
        if project.settings.is_excluded(path, is_folder=is_folder) or (not is_folder and is_in_foreign(path, root)):
            project.excluded.add(path)
        elif is_folder:
            project.folders.append(path)
        else:
            project.named.add(path)
        return project

    for path in paths:
        if path not in buffers:
            _require(path, cwd)
    homes = {path: add(path).root for path in sorted(set(paths))}
    # Outer projects first, since listing one may add a folder to a project inside it.
    listed: set[tuple[str, bool]] = set()
    while waiting := projects.keys() - listed:
        listed.add(key := min(waiting))
        for folder in _list_files(projects[key], buffers, cwd):
            add(folder)
    return sorted(projects.values(), key=lambda project: project.root != homes[paths[0]])


def _takes_in(project: Project, root: str, cwd: str) -> bool:
    """Say whether a folder that was given already covers another root, which would then be checked twice."""
    return _is_under(root, project.folders) and not any(
        settings_in(folder, cwd) for folder in upwards(root) if below(folder, project.root)
    )


def _require(path: str, cwd: str) -> None:
    try:
        os.stat(path)
    except OSError as error:
        raise UsageError(f"{relative(path, cwd)}: {error.strerror}") from error
    except ValueError as error:
        raise UsageError(f"{path!r}: {error}") from error
    if not (os.path.isfile(path) or os.path.isdir(path)):
        raise UsageError(f"{relative(path, cwd)}: not a regular file; give `-` to read standard input")


def _root_of(folder: str) -> tuple[str, bool]:
    folders = upwards(folder)
    for candidate in folders:
        if any(os.path.exists(os.path.join(candidate, marker)) for marker in _MARKERS):
            return candidate, True
    # A package's absolute imports start above it.
    return next((top for top in folders if not os.path.exists(top + "/__init__.py")), folder), False


def _list_files(project: Project, buffers: Collection[str], cwd: str) -> list[str]:
    """Fill in the project's files, and return the given folders that turn out to be projects of their own."""
    if not (project.folders or project.named):
        return []
    listings: list[Listing] = []
    if project.marked:
        listings.append(walk(project.root, project.root, project.settings))
    for folder in project.folders:
        # A folder that the walk passes over, such as one in .gitignore, is still checked when it is asked for.
        if not any(below(path, folder) for listing in listings for path in listing.sources):
            listings.append(walk(folder, project.root, project.settings))
    for listing in listings:
        project.sources.update(listing.sources)
        project.others.update(listing.others)
        project.nested += (folder for folder in listing.configured if settings_in(folder, cwd))
        project.closed += listing.closed
    if project.nested:
        project.sources = {path for path in project.sources if not _is_under(path, project.nested)}
    project.sources.update(path for path in project.named if _is_source(path, path in buffers))
    project.sources.update(
        path
        for path in buffers
        if path.endswith(SOURCE_SUFFIXES)
        and below(path, project.root)
        and not (os.path.exists(path) or project.settings.is_excluded(path) or _is_under(path, project.nested))
    )
    return [folder for folder in project.nested if _is_under(folder, project.folders)]


def _is_under(path: str, folders: list[str]) -> bool:
    return any(below(path, folder) is not None for folder in folders)


def _is_source(path: str, buffered: bool) -> bool:
    if os.path.splitext(path)[1]:
        return path.endswith(SOURCE_SUFFIXES)
    if buffered:
        return True
    try:
        with open(path, "rb") as file:
            first = file.readline(200)
    except OSError:
        return False
    return first.startswith(b"#!") and (b"python" in first or b"uv run" in first)
