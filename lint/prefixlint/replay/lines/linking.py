"""Following a project's names, calls and templates, until a text is only strings and holes."""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import TypeAlias

from prefixlint.replay.lines.literals import Definition, Literals
from prefixlint.replay.lines.pieces import Break, Fill, Hole, Piece, Text, Use, is_prose

Flat: TypeAlias = list[str | Hole | Break]

_MOST_STEPS = 1500
_DEEPEST = 40


class Linker:
    def __init__(self, modules: Mapping[str, Literals], files: Mapping[str, Text]) -> None:
        self._modules = modules
        self._definitions: defaultdict[str, list[Definition]] = defaultdict(list)
        for module in modules.values():
            for name, definitions in module.definitions.items():
                self._definitions[name] += definitions
        self._files: defaultdict[str, list[tuple[str, Text]]] = defaultdict(list)
        for path, text in files.items():
            self._files[path.rpartition("/")[2]].append((path, text))
        self._steps = 0
        self._reads_files = self._met_file = False

    def flatten(self, text: Text) -> Iterator[Flat]:
        """A file that is read may be a fixed prompt, or the very thing that changes, so such a text has two forms."""
        self._met_file = False
        for self._reads_files in (True, False):
            self._steps = 0
            yield self._flat(text, {}, 0)
            if not self._met_file:
                return

    def _flat(self, text: Text, arguments: Mapping[str, Flat], depth: int) -> Flat:
        flat: Flat = []
        self._steps += len(text)
        for piece in text:
            flat += self._piece(piece, arguments, depth + 1) if isinstance(piece, Use | Fill) else [piece]
        return flat

    def _piece(self, piece: Piece, arguments: Mapping[str, Flat], depth: int) -> Flat:
        if self._steps > _MOST_STEPS or depth > _DEEPEST:
            return [Break()]
        if isinstance(piece, Fill):
            return self._filled(piece, arguments, depth)
        assert isinstance(piece, Use)
        flat = self._followed(piece, arguments, depth)
        fixed = "".join(part for part in flat if isinstance(part, str))
        # Items that are only joined are data, which the line that prints them puts into the prompt.
        if not fixed.strip() and any(isinstance(part, Hole) and part.optional for part in flat):
            return [piece.hole]
        # A short default of an attribute or a result is likely to be replaced from somewhere that is not seen.
        is_constant = piece.kind in ("name", "parameter") and flat and all(isinstance(part, str) for part in flat)
        is_broken = any(isinstance(part, Break) for part in flat)
        return flat if is_constant or is_broken or is_prose(fixed) else [piece.hole]

    def _followed(self, use: Use, arguments: Mapping[str, Flat], depth: int) -> Flat:
        if use.value is not None:
            return self._flat(use.value, arguments, depth)
        if use.kind == "parameter":
            self._steps += len(given := arguments.get(use.name, []))
            return given
        if use.kind == "file":
            ending = "/" + use.name.removeprefix("./")
            texts = [
                text for path, text in self._files.get(ending.rpartition("/")[2], ()) if f"/{path}".endswith(ending)
            ]
            self._met_file |= len(texts) == 1
            return self._flat(texts[0], {}, depth) if len(texts) == 1 and self._reads_files else []
        definition = self._definition(use)
        if definition is None or definition.text is None or (definition.parameters is None) == (use.kind == "call"):
            return []
        names = {str(number): name for number, name in enumerate(definition.parameters or ())}
        bound = {names.get(key, key): self._flat(text, arguments, depth) for key, text in (use.arguments or {}).items()}
        return self._flat(definition.text, bound, depth)

    def _definition(self, use: Use) -> Definition | None:
        """A name counts only if it has one definition: in its own file, or else in the whole project."""
        module = self._modules[use.hole.place.path]
        name = f".{use.name}" if use.kind == "attribute" else use.name
        found = module.definitions.get(name)
        if not found:
            found = self._definitions.get(name if name.startswith(".") else module.imports.get(name, ""))
        return found[0] if found and len(found) == 1 else None

    def _filled(self, fill: Fill, arguments: Mapping[str, Flat], depth: int) -> Flat:
        template = self._flat(fill.template, arguments, depth)
        values = {key: self._flat(text, arguments, depth) for key, text in fill.values.items()}
        positions = map(str, itertools.count())
        flat: Flat = []
        for piece in template:
            if isinstance(piece, str) and fill.replaces:
                ((key, value),) = values.items()
                first, *rest = piece.split(key, _DEEPEST)
                flat += [first, *(part for text in rest for part in (*value, text))]
            elif isinstance(piece, Hole) and piece.key is not None:
                given = values.get(piece.spelling if fill.replaces else piece.key or next(positions))
                flat += [piece] if given is None else _in_field(given, piece)
            else:
                flat.append(piece)
        self._steps += len(flat)
        return flat[:_MOST_STEPS]


def _in_field(value: Flat, field: Hole) -> Flat:
    return [Hole(value[0].place, field.place)] if len(value) == 1 and isinstance(value[0], Hole) else value
