"""Which files belong to a project."""

import os

import pytest

from cli.scratch import CALLER, CLOCK, CLOCK_HELPER, Scratch


def paths(findings):
    return {finding.partition(":")[0] for finding in findings}


def test_environments_and_build_output_are_left_out_but_not_their_namesakes(scratch):
    left_out = [".venv/a.py", "any-name/a.py", "build/lib/a.py", "node_modules/a.py", ".ipynb_checkpoints/a.py"]
    kept = ["app/build/a.py", "app/venv/a.py", "dist/a.py", ".github/scripts/a.py"]
    scratch.write(dict.fromkeys(left_out + kept, CLOCK) | {"any-name/pyvenv.cfg": "", "dist/__init__.py": ""})
    assert paths(scratch.found()) == set(kept)


def test_gitignore_is_read_as_git_reads_it(scratch):
    names = ["a.py", "top.py", "sub/top.py", "x_gen.py", "sub/y_gen.py", "sub/keep_gen.py", "out/a.py", "out/b.py"]
    names += ["logs/a.py", "logs/b.py", "deep/er/tmp/a.py", "local.py", "v1.py", "vx.py", "#odd.py", "sp ace.py"]
    names += ["only/a.py", "only/in/a.py", "only/in/b.py", "again/a.py", "again/z_gen.py"]
    scratch.write(dict.fromkeys(names, CLOCK)).git("init")
    scratch.write(
        {
            ".gitignore": "\ufeff/top.py\r\n*_gen.py\nout/\n!out/a.py\nlogs/**\n!logs/a.py\n**/tmp\n"
            "v[0-9].py\n\\#odd.py\nsp ace.py  \n!\nbad\\\nagain\n!again\n",
            "sub/.gitignore": "!keep_gen.py\n",
            "only/.gitignore": "*\n!*/\n!a.py\n",
            ".git/info/exclude": "local.py\n",
        }
    )
    by_git = scratch.git("ls-files", "--others", "--exclude-standard", "*.py").stdout.splitlines()
    assert paths(scratch.found()) == set(by_git)
    assert 0 < len(by_git) < len(names)


def test_an_ignored_path_is_checked_when_it_is_asked_for(scratch):
    scratch.write({".gitignore": "drafts/\n", "drafts/a.py": CLOCK})
    assert scratch.found() == []
    assert scratch.found("drafts") == scratch.found("drafts/a.py") == ["drafts/a.py:7 PFX101"]


def test_excludes_apply_to_named_files_and_the_summary_says_so(scratch):
    scratch.write({"prefixlint.toml": 'exclude = ["vendor/"]', "vendor/deep/a.py": CLOCK, ".venv/a.py": CLOCK})
    done = scratch.run("check", "vendor/deep/a.py", ".venv/a.py")
    assert done.returncode == 0
    assert "Checked 0 files (2 given paths excluded)" in done.stdout


@pytest.mark.parametrize("pattern", ["old", "./old", "old/", "old/*.py", "old/**", "nothing,a.py"])
def test_the_exclude_flag(scratch, pattern):
    scratch.write({"old/a.py": CLOCK, "b.py": CLOCK})
    assert scratch.found("--exclude", pattern) == ["b.py:7 PFX101"]


def test_links(scratch):
    scratch.write({"app/a.py": CLOCK})
    (scratch.root / "app/loop").symlink_to(scratch.root)
    (scratch.root / "alias.py").symlink_to("app/a.py")
    (scratch.root / "dangling.py").symlink_to("nowhere.py")
    (scratch.root / "self.py").symlink_to("self.py")
    os.mkfifo(scratch.root / "pipe.py")
    assert scratch.found() == ["app/a.py:7 PFX101"]
    assert "not a regular file" in scratch.refusal("check", "pipe.py")


@pytest.mark.skipif(os.geteuid() == 0, reason="root can list any folder")
def test_a_folder_that_cannot_be_listed_is_not_a_silent_pass(scratch):
    scratch.write({"private/a.py": CLOCK})
    (scratch.root / "private").chmod(0)
    try:
        assert scratch.found() == ["private:1 PFX001"]
    finally:
        (scratch.root / "private").chmod(0o700)


def test_a_script_is_known_by_its_first_line(scratch):
    scratch.write({"bin/bot": "#!/usr/bin/env python3\n" + CLOCK, "bin/run": "#!/bin/sh\nexec bot $@\n"})
    assert scratch.found("bin/bot", "bin/run") == ["bin/bot:8 PFX101"]


def test_without_a_project_a_file_brings_its_imports(tmp_path):
    loose = Scratch(tmp_path).write({"app.py": CALLER, "helper.py": CLOCK_HELPER, "other.py": CLOCK})
    assert len(loose.found("app.py")) == 1
    assert not (tmp_path / ".prefixlint_cache").exists()
    assert len(loose.found(".")) == 2


def test_without_a_project_a_package_imports_itself_by_name(tmp_path):
    caller = CALLER.replace("from helper", "from bot.helper")
    loose = Scratch(tmp_path).write({"bot/__init__.py": "", "bot/app.py": caller, "bot/helper.py": CLOCK_HELPER})
    assert len(loose.found("bot")) == 1


def test_each_project_in_a_repository_has_its_own_settings(scratch):
    scratch.write(
        {
            "pyproject.toml": '[tool.prefixlint]\nper-file-ignores = { "plain/quiet.py" = ["PFX101"] }',
            "own/pyproject.toml": '[tool.prefixlint]\nignore = ["PFX101"]',
            "plain/pyproject.toml": "",
        }
        | dict.fromkeys(["a.py", "own/a.py", "plain/a.py", "plain/quiet.py"], CLOCK)
    )
    expected = ["a.py:7 PFX101", "plain/a.py:7 PFX101"]
    assert scratch.found() == scratch.found("a.py", "own/a.py", "plain/a.py", "plain/quiet.py") == expected
    assert scratch.report()["summary"]["files"] == scratch.report(".", "plain", "plain/a.py")["summary"]["files"] == 4
