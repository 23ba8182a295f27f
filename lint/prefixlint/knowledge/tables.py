"""The built-in tables together with the user's own."""

from collections.abc import Mapping
from typing import Any

from prefixlint.knowledge.entries import check_value
from prefixlint.knowledge.models import Models
from prefixlint.knowledge.requests import PROVIDERS, shapes
from prefixlint.knowledge.sources import Sources


class Tables:
    def __init__(self, own: Mapping[str, Any]) -> None:
        for key, wanted in (("provider", PROVIDERS), ("model", str), ("stable", list)):
            if key in own:
                check_value(own[key], wanted, key)
        self.provider: str = own.get("provider", "")
        self.model: str | None = own.get("model")
        self.sources = Sources(own.get("sources", ()), own.get("stable", ()))
        self.shapes = shapes(own.get("requests", ()))
        self.models = Models(own.get("models", ()))


def validate(own: Mapping[str, Any]) -> None:
    """Raise UsageError if the user's tables are wrong."""
    if own:
        Tables(own)
