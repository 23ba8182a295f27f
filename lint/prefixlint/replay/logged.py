"""One logged call, whatever format it came in."""

from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

from prefixlint.replay.shapes import Json
from prefixlint.replay.usage import Usage

Api: TypeAlias = Literal["messages", "chat", "responses", "converse", "gemini"]


class Origin(NamedTuple):
    log: str
    line: int
    """The line of JSON Lines, or the row's number where rows are not lines."""


@dataclass(slots=True)
class Logged:
    request: Json
    api: Api | None = None
    """None if the log does not say, so that the body's shape must."""
    time: float | None = None
    first_byte: float | None = None
    usage: Usage | None = None
    conversation: str | None = None
    workspace: str | None = None
    betas: tuple[str, ...] | None = None
    """The beta headers, or None if the log does not say."""
    exported: bool = True
    """Another tool wrote it, so it lies among whatever else the application sent, and its label is only a session."""
    keeps_markers: bool = True
    keeps_order: bool = True
    """Whether the keys of objects are still in the order that they were sent in."""
    identity: str | None = None
    """The same for two copies of a row, as overlapping exports have."""
    origin: Origin = Origin("", 0)  # noqa: RUF009

    @property
    def accepted(self) -> bool:
        """An export's failed calls are skipped, and only a reply has usage."""
        return self.exported or self.usage is not None
