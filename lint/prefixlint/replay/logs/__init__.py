"""Reading logs as they were saved.

values (JSON Lines, JSON, YAML, gzip) -> formats -> one reader for each -> bodies -> ordering
"""

from prefixlint.replay.logs.reading import Logs, read_log

__all__ = ["Logs", "read_log"]
