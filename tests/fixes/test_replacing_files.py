"""Races and refusals that a run of the command cannot be made to meet on cue."""

import os

import pytest

from prefixlint.errors import UsageError
from prefixlint.fixes.write import replace_file


def test_a_file_that_changed_since_it_was_read_is_kept(tmp_path):
    path = tmp_path / "app.py"
    path.write_bytes(b"newer")
    with pytest.raises(UsageError, match="changed while it was being checked"):
        replace_file(path, b"older", b"fixed")
    assert path.read_bytes() == b"newer"


def test_a_deleted_file_is_not_brought_back(tmp_path):
    with pytest.raises(UsageError, match="No such file"):
        replace_file(tmp_path / "app.py", b"older", b"fixed")
    assert not list(tmp_path.iterdir())


def test_a_full_disk_leaves_the_file_and_no_litter(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    path = tmp_path / "app.py"
    path.write_bytes(b"older")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(UsageError, match="No space left"):
        replace_file(path, b"older", b"fixed")
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"older"]
