"""The built-in tables together with the user's own."""

import re
from collections.abc import Mapping
from typing import Any

from prefixlint.errors import UsageError
from prefixlint.knowledge.entries import check_value
from prefixlint.knowledge.models import Models
from prefixlint.knowledge.requests import PROVIDERS, shapes
from prefixlint.knowledge.sources import Sources


class Tables:
    def __init__(self, own: Mapping[str, Any]) -> None:
        for key, wanted in (
            ("provider", PROVIDERS),
            ("model", str),
            ("stable", list),
            ("formatters", list),
            ("state", list),
        ):
            if key in own:
                check_value(own[key], wanted, key)
        for key in ("formatters", "state"):
            for name in own.get(key, ()):
                _check_name(name, key)
        self.provider: str = own.get("provider", "")
        self.model: str | None = own.get("model")
        self.sources = Sources(own.get("sources", ()), own.get("stable", ()), own.get("formatters", ()))
        self.state_holders: list[str] = own.get("state", [])
        self.shapes = shapes(own.get("requests", ()))
        self.models = Models(own.get("models", ()))


def _check_name(name: str, key: str) -> None:
    """A formatter is a dotted name, or `*.method`. State is held under one plain name."""
    words = re.findall(r"\w+", name)
    valid = words[-1] if key == "state" and words else ".".join(words if len(words) > 1 else ["*", *words])
    if not words or name not in (valid, valid + ".*", valid + "*"):
        raise UsageError(f"`{key}` cannot hold `{name}`" + (f"; did you mean `{valid}`?" if words else ""))


def validate(own: Mapping[str, Any]) -> None:
    """Raise UsageError if the user's tables are wrong."""
    if own:
        Tables(own)
