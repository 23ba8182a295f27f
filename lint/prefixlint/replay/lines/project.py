"""Reading a project's source and prompt files into slots."""

import contextlib
import os
from collections import defaultdict
from collections.abc import Collection, Iterator

from prefixlint.replay.lines.linking import Linker
from prefixlint.replay.lines.literals import PROMPT_SUFFIXES, Literals, literals_of
from prefixlint.replay.lines.pieces import Fill, Place, Text, has_fields, normal, with_fields
from prefixlint.replay.lines.slots import Slot, slots_in
from prefixlint.source.parse import parse
from prefixlint.source.text import SourceText, Unreadable, read_source

_DATA_SUFFIXES = (".yaml", ".yml", ".json", ".toml")
_LARGEST_PROMPT_FILE = 500_000
_LARGEST_SOURCE = 10_000_000
_SECTION_OPENING = 80


class Texts:
    """All that a project spells out. Paths are absolute."""

    def __init__(self, sources: Collection[str], others: Collection[str]) -> None:
        modules = dict(_modules(sorted(sources)))
        files = {path: texts for path in sorted(others) if (texts := list(_texts_in(path)))}
        linker = Linker(modules, {path: texts[0] for path, texts in files.items() if path.endswith(PROMPT_SUFFIXES)})
        # A file with no fields is as likely to be what a value was read from as to be a prompt.
        held = {path: [text for text in found if len(text) > 1] for path, found in files.items()}
        held |= {path: module.texts for path, module in modules.items()}

        slots: dict[Slot, None] = {}
        self._literals: defaultdict[str, set[str]] = defaultdict(set)
        for path, found in held.items():
            for text in found:
                self._literals[path].update(_strings(text))
                if len(text) > 1 or not isinstance(text[0], str):
                    slots.update(dict.fromkeys(slot for flat in linker.flatten(text) for slot in slots_in(flat)))
        self.slots = list(slots)
        self.sections = [
            (place, normal(opening[: 4 * _SECTION_OPENING]).strip()[:_SECTION_OPENING].rstrip())
            for module in modules.values()
            for place, text in module.sections
            if (opening := next((part for part in next(linker.flatten(text)) if str(part).strip()), None))
            and isinstance(opening, str)
        ]
        """Text that is added under a condition: where, and how it opens."""
        self._all = "\0".join(text for literals in self._literals.values() for text in literals)

    def has_literal(self, text: str) -> bool:
        return text in self._all

    def literals_in(self, path: str) -> Collection[str]:
        return self._literals[path]


def _modules(paths: list[str]) -> Iterator[tuple[str, Literals]]:
    for path in paths:
        # `check` reports such a file. Here it can only mean that no line is named.
        with contextlib.suppress(OSError, Unreadable, RecursionError):
            text = source_of(path).text
            yield path, literals_of(path, parse(text), text.split("\n"))


def source_of(path: str) -> SourceText:
    with open(path, "rb") as file:
        return read_source(path, file.read(_LARGEST_SOURCE + 1))


def prompt_file(path: str) -> str:
    """Return nothing for a file that is too large or cannot be read."""
    with contextlib.suppress(OSError):
        if os.path.isfile(path) and os.path.getsize(path) <= _LARGEST_PROMPT_FILE:
            with open(path, encoding="utf-8-sig", errors="replace") as file:
                return file.read()
    return ""


def _strings(text: Text) -> Iterator[str]:
    for piece in text:
        if isinstance(piece, str) and len(piece) >= 16:
            yield normal(piece).strip()
        elif isinstance(piece, Fill):
            yield from (normal(part).strip() for part in piece.template if isinstance(part, str))


def _texts_in(path: str) -> Iterator[Text]:
    text = prompt_file(path) if path.endswith((*PROMPT_SUFFIXES, *_DATA_SUFFIXES)) else ""
    lines = text.split("\n")
    if text and path.endswith(PROMPT_SUFFIXES):
        yield with_fields(text, Place(path, 1), lines)
    elif has_fields(text):
        from prefixlint.replay.lines.data_files import strings_in

        for string, first, last in strings_in(path, text):
            if has_fields(string):
                yield with_fields(string, Place(path, first), lines[first - 1 : last])
