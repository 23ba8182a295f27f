"""YAML as plain data: no tag builds an object, and neither depth nor aliases can exhaust the machine."""

from typing import Any

import yaml

from prefixlint.replay.logs import limits
from prefixlint.replay.shapes import Malformed
from prefixlint.replay.skips import Skip

_Safe: Any = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


class _Loader(_Safe):  # type: ignore[misc]
    pass


def _as_text(_: object, node: yaml.Node) -> object:
    return node.value if isinstance(node, yaml.ScalarNode) else None


# None stands for any unknown tag, such as those with which old cassettes name Python's classes.
for _tag in (None, "tag:yaml.org,2002:timestamp", "tag:yaml.org,2002:set"):
    _Loader.add_constructor(_tag, _as_text)


def load(text: str) -> object:
    """Return the document, or the error that it causes."""
    try:
        _measure(text)
        return yaml.load(text, _Loader)
    except (Skip, RecursionError) as error:
        return error
    except (yaml.YAMLError, ValueError, LookupError) as error:
        # PyYAML's own message quotes the line, which may be a header.
        mark = getattr(error, "problem_mark", None)
        return Malformed("not valid YAML" + (f" at line {mark.line + 1}" if mark else ""))


def _measure(text: str) -> None:
    too_long = Skip("over-limit", f"the YAML is longer than the limit of {limits.YAML_CHARACTERS:,} characters")
    if len(text) > limits.YAML_CHARACTERS:
        raise too_long
    size = 0
    opened: list[tuple[str | None, int]] = []
    anchored: dict[str | None, int] = {}
    for event in yaml.parse(text, _Loader):
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, size))
            size += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start = opened.pop()
            anchored[anchor] = size - start
        elif isinstance(event, yaml.ScalarEvent):
            anchored[event.anchor] = len(event.value) + 1
            size += len(event.value) + 1
        elif isinstance(event, yaml.AliasEvent):
            # An alias of something that is still open holds itself, without end.
            size += anchored.get(event.anchor, limits.YAML_CHARACTERS)
        if len(opened) > limits.NESTING:
            raise Skip("over-limit", f"nested deeper than the limit of {limits.NESTING} levels")
        if size > limits.YAML_CHARACTERS:
            raise too_long
