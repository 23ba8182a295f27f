"""Writing a report or a baseline."""

import os
from pathlib import Path

from prefixlint.errors import UsageError
from prefixlint.workspace.paths import relative


def save(file: str, text: str, cwd: str) -> None:
    """Write UTF-8, making the folder if need be. A file that exists is replaced whole or not at all."""
    path, data = Path(file), text.encode(errors="backslashreplace")
    try:
        if path.is_file() and not file.startswith("/dev/"):
            from prefixlint.fixes.write import replace_file

            replace_file(path, path.read_bytes(), data)
        else:
            os.makedirs(path.parent, exist_ok=True)
            path.write_bytes(data)
    except OSError as error:
        raise UsageError(f"cannot write {relative(file, cwd)}: {error.strerror}") from error
