"""What one unit of work looked for in the source. An edit that has none of it cannot change the unit's result."""

from dataclasses import dataclass, field


@dataclass
class Interests:
    names: set[str] = field(default_factory=set)
    """The globals, classes and methods whose definitions it asked for."""
    words: set[str] = field(default_factory=set)
    """The identifiers whose uses it searched for."""
    patterns: set[str] = field(default_factory=set)
    """Any other regular expressions that it searched a whole file for."""
    surveyed: set[str] = field(default_factory=set)
    """The files that it searched for requests."""
    whole: set[str] = field(default_factory=set)
    """The files in which any edit may matter, such as a script that sends a request from its top level."""
