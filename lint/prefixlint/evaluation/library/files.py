"""Paths that the code spells out, and the prompt files at them."""

from __future__ import annotations

import io
import posixpath
from collections.abc import Sequence

from prefixlint.evaluation.frame import Machine
from prefixlint.evaluation.library.sources import fixed
from prefixlint.limits import LIMITS
from prefixlint.span import Span
from prefixlint.values.access import field
from prefixlint.values.combine import each
from prefixlint.values.kinds import (
    NOWHERE,
    Arguments,
    Choice,
    Const,
    Derived,
    Lazy,
    Namespace,
    PathName,
    Record,
    Seq,
    Unknown,
    Value,
)
from prefixlint.values.truth import string

_ROOT = "/<project>/"  # stands for the project's folder, so that no result depends on where it is checked out
_SAME_PATH = frozenset({"resolve", "absolute", "expanduser", "as_posix"})


def path_of_file(path: str) -> str:
    return _ROOT + path


def joined_path(parts: Sequence[Value], kind: type[Const]) -> Value:
    for index, choice in enumerate(parts):
        if isinstance(choice, Choice) and not any(isinstance(other, Choice) for other in parts[index + 1 :]):
            return each(choice, lambda arm, i=index: joined_path([*parts[:i], arm, *parts[i + 1 :]], kind))  # type: ignore[misc]
    texts = [text for part in parts if (text := string(part)) is not None]
    return kind(posixpath.join("", *texts)) if len(texts) == len(parts) else Derived("path", tuple(parts))


def read_file(machine: Machine, name: str) -> Value | None:
    path = posixpath.normpath(name).removeprefix(_ROOT)
    data = None if path.startswith(("/", "..")) else machine.project.data(path)
    if path.endswith(".py"):
        machine.project.needs_whole(path)  # source that is quoted in a prompt matters to the last byte
    if data is None:
        return None
    if len(data) > LIMITS.text_bytes:
        return Unknown("limit", NOWHERE, f"{path}, which is past the size limit")
    text = io.TextIOWrapper(io.BytesIO(data), encoding="utf-8-sig", errors="replace").read()
    return Const(text, Span(path, 1, 1, text.count("\n") + 1, 1))


def contents(machine: Machine, path: Value, arguments: Arguments) -> Value:
    return each(path, lambda arm: read_file(machine, string(arm) or "/") or fixed(arguments, "str"))


def opened(machine: Machine, path: Value, arguments: Arguments) -> Record:
    return Record({"text": Lazy(lambda: contents(machine, path, arguments))}, arguments.at, "file")


def text_in(source: Value) -> Value:
    """Return the text of an open file, or the value itself."""
    return each(source, lambda arm: field(arm, "text") if isinstance(arm, Record) and arm.type == "file" else arm)


def package_folder(machine: Machine, arguments: Arguments) -> Value:
    """Return the folder of the package that a call's first argument names."""
    package, importer = arguments.get(0, "package_name"), arguments.caller.module.path if arguments.caller else ""
    if isinstance(package, Unknown) and package.text in ("__package__", "__name__"):
        return PathName(posixpath.dirname(path_of_file(importer)))
    stem = (
        package.target
        if isinstance(package, Namespace)
        else machine.project.find_module(string(package) or "-", importer)
    )
    outer, _, inner = (string(package) or "").rpartition(".")
    if stem is None and outer and (parent := machine.project.find_module(outer, importer)):
        stem = f"{parent}/{inner}"  # a folder of data alone
    return PathName(path_of_file(stem)) if isinstance(stem, str) else Derived("path", ())


def path_attribute(path: PathName, name: str) -> Value | None:
    folder, last = posixpath.split(posixpath.normpath(path.value))
    if name == "parent":
        return PathName(folder)
    if name == "parents":
        return Seq(tuple([PathName(folder.rsplit("/", up)[0]) for up in range(folder.count("/") + 1)]))
    texts = {"name": last, "stem": posixpath.splitext(last)[0], "suffix": posixpath.splitext(last)[1]}
    return Const(texts[name]) if name in texts else None


def path_method(machine: Machine, path: Value, name: str, arguments: Arguments) -> Value | None:
    if name in ("read_text", "read_bytes"):
        return contents(machine, path, arguments)
    if not isinstance(path, PathName):
        return None
    if name == "open":
        return opened(machine, path, arguments)
    if name == "joinpath":
        return joined_path([path, *arguments.values()], PathName)
    if name == "with_name":
        return joined_path([PathName(posixpath.dirname(path.value)), *arguments.values()], PathName)
    if name == "with_suffix" and (suffix := string(arguments.get(0))):
        return PathName(posixpath.splitext(path.value)[0] + suffix)
    return path if name in _SAME_PATH else fixed(arguments)
