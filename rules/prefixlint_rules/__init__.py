"""The rules: `family/pfx101_clock_in_prefix.py` is the rule PFX101, clock-in-prefix.

The catalogue is read from the file names, so listing rules imports none of them.
"""

import functools
import importlib
import os
from types import ModuleType
from typing import NamedTuple


class Rule(NamedTuple):
    code: str
    name: str
    family: str

    def load(self) -> ModuleType:
        stem = f"{self.code.lower()}_{self.name.replace('-', '_')}"
        return importlib.import_module(f"{__name__}.{self.family}.{stem}")

    @property
    def manual(self) -> str:
        """The rule's page, in Markdown. Its first line is a summary."""
        return (self.load().__doc__ or "").strip()


@functools.cache
def catalogue() -> tuple[Rule, ...]:
    """Return every rule, in the order of their codes."""
    rules = []
    for family in os.scandir(os.path.dirname(__file__)):
        for file in os.listdir(family) if family.is_dir() else ():
            if file.startswith("pfx") and file.endswith(".py"):
                code, _, name = file.removesuffix(".py").partition("_")
                rules.append(Rule(code.upper(), name.replace("_", "-"), family.name))
    return tuple(sorted(rules))
