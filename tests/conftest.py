"""Fixtures for tests that go through the real command."""

from pathlib import Path

import pytest
from cli.scratch import Scratch


@pytest.fixture(autouse=True)
def _neutral_environment(monkeypatch: pytest.MonkeyPatch) -> None:
    """The tests may themselves be running in CI, under a git hook or with colour forced."""
    for name in ("FORCE_COLOR", "NO_COLOR", "GITHUB_WORKSPACE", "CI_PROJECT_DIR", "GIT_DIR", "GIT_INDEX_FILE"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def scratch(tmp_path: Path) -> Scratch:
    """An empty project, with a pyproject.toml."""
    return Scratch(tmp_path.resolve() / "project").write({"pyproject.toml": ""})
