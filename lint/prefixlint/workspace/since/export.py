"""A commit's files, written to a scratch folder so that the engine can read them like any project."""

import contextlib
import os
from pathlib import Path

from prefixlint.errors import UsageError
from prefixlint.limits import LIMITS
from prefixlint.workspace.discovery import CACHE_FOLDER
from prefixlint.workspace.paths import absolute, below
from prefixlint.workspace.since.git import Repository

_LINK, _SUBMODULE = "120000", "160000"


def export(repository: Repository, commit: str, target: Path) -> None:
    # Links come last, so that nothing is written through one.
    links = _write_files(repository, commit, target)
    for link, destination in links.items():
        if not any(above.is_symlink() for above in link.parents if target in above.parents):
            with contextlib.suppress(OSError):  # it is then a missing file, whose content is unknown
                link.parent.mkdir(parents=True, exist_ok=True)
                link.symlink_to(destination)


def _write_files(repository: Repository, commit: str, target: Path) -> dict[Path, str]:
    """Return the links that are still to be made."""
    target.mkdir(parents=True, exist_ok=True)
    entries = [entry for entry in repository.tree(commit) if below(absolute(entry.path, "/-"), "/-")]
    files = [entry for entry in entries if entry.mode != _SUBMODULE]
    # What git ignores, such as generated code, is taken to be the same in both versions.
    links = {
        target / path: absolute(path, repository.folder)
        for path in repository.ignored()
        if CACHE_FOLDER not in path.split("/")
    }
    contents = repository.blobs([entry.name for entry in files], LIMITS.source_bytes + 1)
    for entry, data in zip(files, contents, strict=True):
        path = target / entry.path
        if entry.mode == _LINK:
            reached = absolute(os.fsdecode(data), os.path.dirname(absolute(entry.path, repository.folder)))
            inner = below(reached, repository.folder)
            links[path] = reached if inner is None else str(target / inner)
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
    for entry in entries:
        folder = absolute(entry.path, repository.folder)
        if entry.mode == _SUBMODULE and os.path.exists(folder + "/.git"):
            if not Repository(folder).has_commit(entry.name):
                mend = f"git -C {entry.path} fetch origin {entry.name}"
                raise UsageError(f"--since: the submodule {entry.path} lacks the base's commit; run `{mend}`")
            links |= _write_files(Repository(folder), entry.name, target / entry.path)
    return links
