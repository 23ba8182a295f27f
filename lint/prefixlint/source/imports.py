"""Which of the project's modules an absolute import names. A module is given by its stem: its path less any suffix."""

import posixpath
import sys
from collections.abc import Iterator
from functools import cache, cached_property

from prefixlint.source.manifest import distribution_name
from prefixlint.source.members import FileTree, Member, Members, folders_above


class Imports:
    """Answers depend on the files alone, and are remembered."""

    def __init__(self, files: FileTree) -> None:
        self._files = files
        self._members = Members(files)
        self._find = cache(self._search)
        self._nearby = cache(self._roots_near)
        self._installed = cache(self._roots_installed_with)
        self._holds = cache(self._is_module)

    def find(self, dotted: str, importer: str) -> str | None:
        """Return what `import dotted` names in a file; None if it is not in the project, or might be either of two.

        A namespace package gives its nearest portion, so pass a stem that is joined to the answer through `locate`.
        """
        return self._find(dotted, importer.rpartition("/")[0])

    def locate(self, stem: str) -> str | None:
        """Return the stem if a module is there, or else that of the module in another portion of its namespace."""
        if self._holds(stem):
            return stem
        roots = [root for root in self._members.around(stem)[0].roots if not root or stem.startswith(root + "/")]
        root = max(roots, key=len)
        parts = stem.removeprefix(root).strip("/").split("/")
        if len(parts) == 1 or self._is_closed(posixpath.join(root, parts[0])):
            return None
        return self._find(".".join(parts), root)

    def file_of(self, stem: str) -> str | None:
        """Return the file that holds a module's code. A namespace package has none."""
        return next(filter(self._files.exists, (posixpath.join(stem, "__init__.py"), stem + ".py")), None)

    def _search(self, dotted: str, folder: str) -> str | None:
        top, path = dotted.partition(".")[0], dotted.replace(".", "/")
        if top in sys.stdlib_module_names:
            return None
        portion = None
        for roots, is_ordered in self._search_path(top, folder):
            roots = [root for root in roots if self._holds(posixpath.join(root, top))]
            stems = [stem for root in roots if self._holds(stem := posixpath.join(root, path))]
            # As in Python, a bare folder counts only if no module of that name is found.
            if modules := list(filter(self.file_of, stems)):
                return modules[0] if is_ordered else _nearest(modules, folder)
            portion = portion or next(iter(stems), None)
            if any(self._is_closed(posixpath.join(root, top)) for root in roots):
                break
        return portion

    def _search_path(self, top: str, folder: str) -> Iterator[tuple[list[str], bool]]:
        """Yield groups of folders to look in, each with whether its order means anything."""
        member, likely, own, outer = self._nearby(folder)
        # `import anthropic` in `acme/llms/anthropic/` means the library that the manifest asks for.
        is_required = distribution_name(top) in member.manifest.requires
        yield (own if is_required else likely), True
        required, beside = self._installed(member.folder)
        yield required, True
        if not is_required:
            yield outer, True
        yield beside, False
        if not is_required:
            yield self._elsewhere.get(top, []), False

    def _roots_near(self, folder: str) -> tuple[Member, list[str], list[str], list[str]]:
        """Return a folder's member, the likely roots in it, the sure ones among those, and the likely ones above it."""
        path = posixpath.join(folder, "-")
        member, *enclosing = self._members.around(path)
        plain = [above for above in folders_above(path) if not (above and self._files.exists(above + "/__init__.py"))]
        inner = [above for above in plain if len(above) > len(member.folder)]
        outer = [above for above in plain if len(above) < len(member.folder)]
        outer += (root for other in enclosing for root in other.roots)
        roots = member.roots
        if member.folder not in plain:
            roots.remove(member.folder)
        return member, inner + roots, [above for above in inner if above == folder] + roots, outer

    def _roots_installed_with(self, folder: str) -> tuple[list[str], list[str]]:
        member = self._members.around(posixpath.join(folder, "-"))[0]
        required = [root for other in self._members.required_by(member) for root in other.roots]
        return required, [root for other in self._members.beside(member) for root in other.roots]

    @cached_property
    def _elsewhere(self) -> dict[str, list[str]]:
        """Map each top-level name to the folders that hold it, for code whose manifests do not link it."""
        sources = self._files.sources
        packages = {posixpath.dirname(path) for path in sources if path.endswith("/__init__.py")}
        roots = {root for member in self._members.all for root in member.roots} - packages
        found: dict[str, set[str]] = {}
        for package in packages:
            if posixpath.dirname(package) not in packages:
                # Under `src`, a plain folder above a package is a namespace.
                above = list(folders_above(package))
                source = next((folder for folder in above if posixpath.basename(folder) == "src"), None)
                for root in {above[0] if source is None else source, *roots.intersection(above)}:
                    found.setdefault(package.removeprefix(root).strip("/").partition("/")[0], set()).add(root)
        for folder, name in map(posixpath.split, sources):
            if folder in roots and posixpath.basename(folder) == "src":
                found.setdefault(name.removesuffix(".py"), set()).add(folder)
        return {name: sorted(folders) for name, folders in found.items()}

    def _is_module(self, stem: str) -> bool:
        return self._files.exists(stem + ".py") or self._files.exists(stem + "/")

    def _is_closed(self, stem: str) -> bool:
        """Say whether a module hides all others of its name. One that extends its `__path__` does not."""
        file = self.file_of(stem)
        data = (self._files.data(file) or b"") if file else None
        return data is not None and b"extend_path" not in data and b"declare_namespace" not in data


def _nearest(stems: list[str], folder: str) -> str | None:
    shared = {stem: len(posixpath.commonpath([stem, folder])) for stem in stems}
    best = [stem for stem in shared if shared[stem] == max(shared.values())]
    return best[0] if len(best) == 1 else None
