"""The ways to install prefixlint, each used outside the checkout, with the real pip and pre-commit."""

import os
import shutil
import subprocess
import sys
import sysconfig
import venv

import pytest

from cli.scratch import CALLER, CLOCK, CLOCK_HELPER, REPOSITORY, STEADY_HELPER, Scratch

# No index is asked: pip builds and installs prefixlint alone, and its dependencies are borrowed from here.
# PYTHONPATH does not follow an editable install's .pth file, so the checkout itself stays out of reach.
OFFLINE = {
    "PYTHONPATH": sysconfig.get_path("purelib"),
    "PIP_NO_INDEX": "1",
    "PIP_NO_DEPS": "1",
    "PIP_IGNORE_INSTALLED": "1",
    "PIP_NO_BUILD_ISOLATION": "0",  # pip reads this as the value of `build_isolation`
    "PIP_DISABLE_PIP_VERSION_CHECK": "1",
}


@pytest.fixture
def published(tmp_path):
    """A git repository that holds the checkout as it is now."""
    copy = Scratch(tmp_path / "published")
    for folder in ("lint", "rules"):
        shutil.copytree(REPOSITORY / folder, copy.root / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for file in ("pyproject.toml", "README.md", "LICENSE", ".pre-commit-hooks.yaml"):
        shutil.copy(REPOSITORY / file, copy.root)
    copy.git("init")
    copy.git("add", ".")
    copy.git("commit", "-m", "Release")
    return copy


def run(*command, cwd, **environment):
    env = {**os.environ, **OFFLINE, **environment}
    return subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True)


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_command_works(scratch, published, tmp_path, source):
    requirement = f"git+{published.root.as_uri()}"
    if source == "wheel":
        run(sys.executable, "-m", "hatchling", "build", "-t", "wheel", cwd=published.root)
        [requirement] = (published.root / "dist").glob("*.whl")
    venv.create(tmp_path / "env", symlinks=True)
    installed = run(tmp_path / "env/bin/python", "-m", "pip", "install", "--no-compile", requirement, cwd=tmp_path)
    assert installed.returncode == 0, installed.stderr

    scratch.write({"app.py": CLOCK})
    done = run(tmp_path / "env/bin/prefixlint", "check", cwd=scratch.root)
    assert (done.returncode, done.stdout) == (1, scratch.run("check", "--no-cache").stdout)
    where = run(tmp_path / "env/bin/python", "-c", "import prefixlint; print(prefixlint.__file__)", cwd=tmp_path)
    assert where.stdout.startswith(str(tmp_path / "env"))


def test_the_hook_blocks_a_helper_that_breaks_an_untouched_caller(scratch, published, tmp_path):
    revision = published.git("rev-parse", "HEAD").stdout.strip()
    config = f"repos:\n- repo: {published.root}\n  rev: '{revision}'\n  hooks:\n  - id: prefixlint\n"
    scratch.write({".pre-commit-config.yaml": config, "app.py": CALLER, "helper.py": STEADY_HELPER})
    environment = {**OFFLINE, "PRE_COMMIT_HOME": str(tmp_path / "pre-commit")}
    scratch.git("init")
    installed = run(
        sys.executable, "-m", "pre_commit", "install", cwd=scratch.root, GIT_CONFIG_GLOBAL=os.devnull, **environment
    )
    assert installed.returncode == 0, installed.stdout

    scratch.git("add", ".")
    clean = scratch.git("commit", "-m", "Start", check=False, **environment)
    assert clean.returncode == 0, clean.stderr
    assert "Passed" in clean.stderr

    scratch.write({"helper.py": CLOCK_HELPER}).git("add", "helper.py")
    blocked = scratch.git("commit", "-m", "Tell the time", check=False, **environment)
    assert blocked.returncode == 1
    assert "clock-in-prefix" in blocked.stderr
    assert "app.py" in blocked.stderr
    assert scratch.git("rev-list", "--count", "HEAD").stdout == "1\n"
