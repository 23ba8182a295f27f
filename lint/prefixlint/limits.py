"""Every cap on input and work. docs/limits.md says what happens past each."""

from typing import NamedTuple


class Limits(NamedTuple):
    source_bytes: int = 10_000_000
    prompt_file_bytes: int = 2_000_000


LIMITS = Limits()
