"""What the pinned packages define, read from their wheels. None of their code is run."""

import ast
import contextlib
import fnmatch
import gzip
import json
import re
import warnings
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import tomli
from benchmarks.corpus import unpacked

from prefixlint.source.parse import parse
from prefixlint.source.unreadable import Unreadable

PINS = tomli.loads(Path(__file__).with_name("packages.toml").read_text(encoding="utf-8"))
STANDARD = Path(find_spec("mypy").origin).parent / "typeshed" / "stdlib"
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


def pinned(pattern):
    return fnmatch.filter(PINS["wheels"], pattern)


@cache
def roots(package):
    return [unpacked(pin) for pin in PINS["wheels"].get(package, ())] or [STANDARD]


@cache
def modules(package):
    """Return the files of each module in a top-level package."""
    found = {}
    for root in roots(package):
        for file in [*root.glob(f"{package}.py*"), *(root / package).rglob("*.py*")]:
            if file.suffix in (".py", ".pyi"):
                name = ".".join(file.relative_to(root).with_suffix("").parts).removesuffix(".__init__")
                found.setdefault(name, []).append(file)
    return found


def parsed(file):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            return ast.parse(file.read_bytes())
        except SyntaxError:  # newer than this interpreter
            with contextlib.suppress(Unreadable):
                return parse(file.read_text(encoding="utf-8"))
    return ast.Module([], [])  # a template for new projects


def _bindings(body, home):
    """Yield each name that a block binds, with its definition or the dotted path that it is imported from."""
    for node in body:
        if isinstance(node, (*FUNCTIONS, ast.ClassDef)):
            yield node.name, node
        elif isinstance(node, ast.ImportFrom):
            above = home.split(".")[: len(home.split(".")) + 1 - node.level] if node.level else []
            for alias in node.names:
                yield alias.asname or alias.name, ".".join(filter(None, [*above, node.module, alias.name]))
        elif isinstance(node, ast.Import):
            for alias in node.names:
                top = alias.name.split(".")[0]
                yield (alias.asname, alias.name) if alias.asname else (top, top)
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            for target in getattr(node, "targets", None) or [node.target]:
                yield from ((name.id, node) for name in ast.walk(target) if isinstance(name, ast.Name))
        else:
            yield from _bindings(ast.iter_child_nodes(node), home)


@cache
def _globals(module):
    files = modules(module.split(".")[0]).get(module, ())
    homes = {file: module if file.stem == "__init__" else module.rpartition(".")[0] for file in files}
    return [binding for file, home in homes.items() for binding in _bindings(parsed(file).body, home)]


def definitions(path, seen=()):
    """Yield the module and the node of all that a dotted path names. A module's node is None; `*` matches anything."""
    names = path.split(".")
    if path in seen:
        return
    if "*" in "".join(names[:-1]):
        yield from _anywhere(path, pinned(names[0]))
        return
    known = modules(names[0])
    if path in known:
        yield path, None
    if cut := next((cut for cut in range(len(names) - 1, 0, -1) if ".".join(names[:cut]) in known), 0):
        yield from _within(".".join(names[:cut]), names[cut:], (*seen, path))


def _anywhere(pattern, packages):
    """A star may stand for several names, so each module that spells out the last fixed one is tried."""
    names = pattern.split(".")
    word = max(re.split(r"[.*]", ".".join(names[1:])), key=len).encode()
    for module, files in (item for package in packages for item in modules(package).items()):
        if any(word in file.read_bytes() for file in files):
            for name, node in _globals(module):
                inner = [f"{name}.{member}" for member, _ in _members(module, node) if member == names[-1]]
                for path in fnmatch.filter([f"{module}.{tail}" for tail in (name, *inner)], pattern):
                    yield from definitions(path) if name != "*" else ()


def _within(module, names, seen):
    for name, node in _globals(module):
        if name == "*":
            source = node.removesuffix(".*")
            if source in modules(source.split(".")[0]):  # and not a compiled one
                yield from definitions(".".join([source, *names]), seen)
        elif not fnmatch.fnmatchcase(name, names[0]):
            continue
        elif isinstance(node, str):
            yield from definitions(".".join([node, *names[1:]]), seen)
        elif len(names) == 1:
            yield module, node
        else:
            members = _members(module, node, seen)
            yield from ((module, inner) for member, inner in members if member == ".".join(names[1:]))


def _members(module, node, seen=()):
    """Yield what a class and its bases bind."""
    if isinstance(node, ast.ClassDef) and node not in seen:
        seen = (*seen, node)
        yield from _bindings(node.body, module)
        for base in node.bases:
            name = ast.unparse(base.value if isinstance(base, ast.Subscript) else base)
            for home, parent in _within(module, name.split("."), seen):
                yield from _members(home, parent, seen)


def parameters(module, node):
    """Return the keywords that a function or class takes by name, or None if they are not in sight."""
    if isinstance(node, FUNCTIONS):
        return {parameter.arg for parameter in (*node.args.args, *node.args.kwonlyargs)}
    if not isinstance(node, ast.ClassDef):
        return None
    members = list(_members(module, node))
    fields = {name for name, inner in members if isinstance(inner, ast.AnnAssign)}
    return fields.union(*(parameters(module, inner) or () for name, inner in members if name == "__init__"))


@cache
def vocabulary(package):
    """Return every name that a package defines, takes, passes or quotes. Prose does not count."""
    if package == "botocore":  # its clients are made from this description
        (file,) = roots(package)[0].glob("botocore/data/bedrock-runtime/*/service-2.json.gz")
        service = json.loads(gzip.decompress(file.read_bytes()))
        methods = {re.sub(r"(?<!^)(?=[A-Z])", "_", name).lower() for name in service["operations"]}
        return methods.union(*(shape.get("members", ()) for shape in service["shapes"].values()))
    words = set()
    for file in (file for files in modules(package).values() for file in files):
        for node in ast.walk(parsed(file)):
            if isinstance(node, (*FUNCTIONS, ast.ClassDef)):
                words.add(node.name)
            elif isinstance(node, ast.arg | ast.keyword):
                words.add(node.arg)
            elif isinstance(node, ast.Name | ast.Attribute) and isinstance(node.ctx, ast.Store):
                words.add(getattr(node, "id", None) or node.attr)
            elif isinstance(node, ast.Constant) and isinstance(node.value, str) and len(node.value) < 60:
                words.add(node.value)
    return words - {None}
