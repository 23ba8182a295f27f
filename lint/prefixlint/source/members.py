"""The packages that a project holds, and which of them can import which. The project's top is the folder ""."""

import posixpath
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple, Protocol

from prefixlint.source.manifest import Manifest, read_manifest

_SIGNS = ("pyproject.toml", "setup.py", "setup.cfg", "requirements.txt")


class FileTree(Protocol):
    sources: Sequence[str]

    def data(self, path: str) -> bytes | None: ...

    def exists(self, path: str) -> bool: ...


class Member(NamedTuple):
    folder: str
    manifest: Manifest

    @property
    def roots(self) -> list[str]:
        """The folders in which its top-level modules lie."""
        roots = dict.fromkeys(map(self.path_to, (*self.manifest.roots, ".", "src")))
        return list(filter(_is_inside, roots))

    def path_to(self, relative: str) -> str:
        path = posixpath.normpath(posixpath.join(self.folder, relative))
        return "" if path == "." else path

    def lists(self, other: "Member") -> bool:
        return self.manifest.lists(posixpath.relpath("/" + other.folder, "/" + self.folder))


def folders_above(path: str) -> Iterator[str]:
    """Yield the folders that hold a path, nearest first."""
    while path:
        path = path.rpartition("/")[0]
        yield path


def _is_inside(folder: str) -> bool:
    return folder != ".." and not folder.startswith(("../", "/"))


class Members:
    def __init__(self, files: FileTree) -> None:
        self._files = files
        self._at: dict[str, Member | None] = {}

    def around(self, path: str) -> list[Member]:
        """Return the members that hold a path, nearest first. The last is the project's top."""
        return [member for member in map(self._member_at, folders_above(path or "-")) if member]

    @cached_property
    def all(self) -> list[Member]:
        folders = {posixpath.dirname(path) for path in self._files.sources}
        found = {member.folder: member for folder in folders for member in self.around(posixpath.join(folder, "-"))}
        return [found[folder] for folder in sorted(found)]

    def required_by(self, member: Member) -> list[Member]:
        """Return the members that are installed with one, its direct dependencies first."""
        found = [member]
        for dependent in found:
            found += (other for other in self._directly_required_by(dependent) if other not in found)
        return found[1:]

    def beside(self, member: Member) -> list[Member]:
        """Return the members of its workspace, which share an environment."""
        tops = [top for top in self.around(posixpath.join(member.folder, "-")) if top.manifest.members]
        tops = [top for top in tops if top is member or top.lists(member)]
        return [other for other in self.all if any(top.lists(other) for top in tops)] if tops else []

    def _directly_required_by(self, member: Member) -> Iterator[Member]:
        by_path = [other for other in map(self._member_at, map(member.path_to, member.manifest.paths)) if other]
        yield from by_path
        settled = {other.manifest.name for other in by_path}
        for name in member.manifest.requires:
            named = [] if name in settled else self._by_name.get(name, [])
            if len(named) > 1:
                named = [other for other in self.beside(member) if other in named]
            yield from named

    @cached_property
    def _by_name(self) -> dict[str, list[Member]]:
        by_name: dict[str, list[Member]] = {}
        for member in self.all:
            by_name.setdefault(member.manifest.name, []).append(member)
        return by_name

    def _member_at(self, folder: str) -> Member | None:
        if folder not in self._at:
            prefix = folder and folder + "/"
            # In a package, `setup.py` is just a module.
            signs = _SIGNS[:1] if self._files.exists(prefix + "__init__.py") else _SIGNS
            is_member = not folder or (_is_inside(folder) and any(self._files.exists(prefix + sign) for sign in signs))
            manifest = read_manifest(lambda name: self._files.data(prefix + name)) if is_member else None
            self._at[folder] = manifest and Member(folder, manifest)
        return self._at[folder]
