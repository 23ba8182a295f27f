"""Telling from a file's bytes whether it may hold a prompt, so that most files are never parsed."""

from __future__ import annotations

import re
from collections.abc import Sequence

from prefixlint.knowledge.requests import Shape
from prefixlint.layouts.shapes import PATTERN
from prefixlint.layouts.sites import is_mentioned
from prefixlint.layouts.usage import USAGE_PATTERN


class Triggers:
    def __init__(self, shapes: Sequence[Shape]) -> None:
        self.shapes = shapes
        self.pattern = re.compile(f"{PATTERN}|{USAGE_PATTERN}".encode())

    def found_in(self, data: bytes) -> bool:
        def has(text: str) -> bool:
            return text.encode() in data

        return bool(self.pattern.search(data)) or any(is_mentioned(shape, has, has) for shape in self.shapes)
