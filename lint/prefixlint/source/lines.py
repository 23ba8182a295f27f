"""The lines of a text, cut out as they are read. A list of them would take three times the memory of the text."""

from __future__ import annotations

from array import array
from collections.abc import Sequence
from itertools import accumulate
from typing import overload


class Lines(Sequence[str]):
    def __init__(self, text: str) -> None:
        self._text = text
        self._starts = array("I", accumulate([len(line) + 1 for line in text.split("\n")], initial=0))

    def __len__(self) -> int:
        return len(self._starts) - 1

    @overload
    def __getitem__(self, index: int) -> str: ...

    @overload
    def __getitem__(self, index: slice) -> list[str]: ...

    def __getitem__(self, index: int | slice) -> str | list[str]:
        if isinstance(index, slice):
            return [self[number] for number in range(len(self))[index]]
        if index < 0:
            index = range(len(self))[index]
        return self._text[self._starts[index] : self._starts[index + 1] - 1]
