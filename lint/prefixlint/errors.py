"""The one error that users are meant to see."""


class UsageError(Exception):
    """A wrong path, flag or setting. The message is one line that names the cause."""
