"""What a package's manifests say of where its code is and what it needs. Paths start at the manifest's folder."""

import posixpath
import re
from collections.abc import Callable, Iterator
from fnmatch import fnmatchcase
from typing import Any, NamedTuple
from urllib.parse import unquote

from prefixlint.source.unreadable import Unreadable

_NAME = re.compile(r"\s*([A-Za-z0-9][\w.-]*)\s*(?:$|[\[(<>=!~;@#])")
# PDM's spelling of a local requirement, Hatch's, and pip's.
_LOCAL = re.compile(r"(?:file:///\$\{PROJECT_ROOT\}/|\{root:uri\}/|(?:^|[\s@=])(?:file:)?(?=\.))([^\s#;\[]+)")


class Manifest(NamedTuple):
    name: str = ""
    roots: tuple[str, ...] = ()
    """Folders that the build puts on the import path."""
    requires: tuple[str, ...] = ()
    paths: tuple[str, ...] = ()
    """Folders that it requires by their path."""
    members: tuple[str, ...] = ()
    excluded: tuple[str, ...] = ()
    errors: tuple[tuple[str, Unreadable], ...] = ()
    """Each file that could not be understood."""

    def lists(self, folder: str) -> bool:
        """Say whether a folder is a member of this workspace."""
        parts = folder.split("/")
        is_listed = any(_matches(parts, pattern.split("/")) for pattern in self.members)
        return is_listed and not any(fnmatchcase(folder, pattern) for pattern in self.excluded)


def distribution_name(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def read_manifest(data_of: Callable[[str], bytes | None]) -> Manifest:
    """`data_of` gives the bytes of a file in the folder. A value of the wrong type counts as absent."""
    errors = []

    def document(name: str) -> dict[str, Any]:
        try:
            return _toml(data_of(name))
        except Unreadable as error:
            errors.append((name, error))
            return {}

    top = document("pyproject.toml")
    tool: dict[str, Any] = next(_at(top, "tool", dict), {})
    top["tool"] = {**tool, "hatch": next(_at(tool, "hatch", dict), {}) | document("hatch.toml")}
    listed = (data_of("requirements.txt") or b"").decode("utf-8-sig", "replace").splitlines()
    requirements = [*_strings(top, *_REQUIREMENTS), *(line.partition(" #")[0] for line in listed if line[:1] != "#")]
    names = [match[1] for match in map(_NAME.match, requirements) if match]
    names += (name for table in _POETRY_TABLES for found in _at(top, table, dict) for name in found)
    paths = [unquote(match[1]) for match in map(_LOCAL.search, requirements) if match]
    paths += _strings(top, *(f"{table}.*.path" for table in (*_POETRY_TABLES, *_SOURCE_TABLES)))
    return Manifest(
        name=distribution_name(next(_strings(top, "project.name", "tool.poetry.name"), "")),
        roots=_normal(_roots(top)),
        requires=tuple(dict.fromkeys(map(distribution_name, names))),
        paths=_normal(iter(paths)),
        members=_normal(_strings(top, *_MEMBERS)),
        excluded=_normal(_strings(top, "tool.uv.workspace.exclude", "tool.hatch.envs.*.workspace.exclude")),
        errors=tuple(errors),
    )


_REQUIREMENTS = (
    "project.dependencies",
    "project.optional-dependencies.*",
    "dependency-groups.*",
    "tool.uv.dev-dependencies",
    "tool.pdm.dev-dependencies.*",
    "tool.hatch.envs.*.dependencies",
    "tool.hatch.envs.*.extra-dependencies",
)
_POETRY_TABLES = ("tool.poetry.dependencies", "tool.poetry.dev-dependencies", "tool.poetry.group.*.dependencies")
_SOURCE_TABLES = ("tool.uv.sources", "tool.hatch.sources", "tool.hatch.envs.*.sources")
_MEMBERS = (
    "tool.uv.workspace.members",
    "tool.pdm.workspace.members",
    "tool.hatch.envs.*.workspace.members",
    "tool.hatch.envs.*.workspace.members.path",
)
_HATCH_BUILDS = ("tool.hatch.build", "tool.hatch.build.targets.wheel")


def _roots(top: dict[str, Any]) -> Iterator[str]:
    yield from _strings(
        top,
        "tool.uv.build-backend.module-root",
        "tool.poetry.packages.from",
        "tool.pdm.build.package-dir",
        "tool.setuptools.packages.find.where",
        "tool.setuptools.package-dir.",
    )
    for build in _HATCH_BUILDS:
        yield from (posixpath.dirname(package.rstrip("/")) for package in _strings(top, f"{build}.packages"))
        yield from _strings(top, f"{build}.sources")
        yield from (old for table in _at(top, f"{build}.sources", dict) for old, new in table.items() if not new)


def _toml(data: bytes | None) -> dict[str, Any]:
    if not data:
        return {}
    import tomli

    try:
        return tomli.loads(data.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        raise Unreadable(f"TOML must be saved as UTF-8 ({error.reason})") from error
    except (ValueError, RecursionError) as error:
        raise Unreadable(f"not valid TOML: {error}", getattr(error, "lineno", 1), getattr(error, "colno", 1)) from error


def _at(document: Any, route: str, kind: type) -> Iterator[Any]:
    """Yield the values of a kind at a dotted route, in which `*` is any key. An array stands for each of its items."""
    found = [document]
    for key in route.split("."):
        tables = [table for table in found if isinstance(table, dict)]
        values = [value for table in tables for value in (table.values() if key == "*" else [table.get(key)])]
        found = [item for value in values for item in (value if isinstance(value, list) else [value])]
    return (value for value in found if isinstance(value, kind))


def _strings(document: dict[str, Any], *routes: str) -> Iterator[str]:
    return (text for route in routes for text in _at(document, route, str))


def _normal(paths: Iterator[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(posixpath.normpath(path.replace("\\", "/").removeprefix("{root}/")) for path in paths))


def _matches(parts: list[str], pattern: list[str]) -> bool:
    reached = {0}
    for piece in pattern:
        if piece == "**" and reached:
            reached = set(range(min(reached), len(parts) + 1))
        else:
            reached = {at + 1 for at in reached if at < len(parts) and fnmatchcase(parts[at], piece)}
    return len(parts) in reached
