"""Projects of several packages."""

import pytest

from cli.scratch import CALLER, CLOCK, CLOCK_HELPER, STEADY_HELPER, Scratch

HELPER = "libs/core/src/shared/helper.py"
BOT = "apps/bot/src/bot/main.py"
NEEDS_CORE = '[project]\nname = "bot"\ndependencies = ["Acme_Core>=1"]\n'
MEMBERS = {
    "libs/core/pyproject.toml": '[project]\nname = "acme-core"\n',
    "libs/core/src/shared/__init__.py": "",
    HELPER: CLOCK_HELPER,
    "apps/aside/pyproject.toml": '[project]\nname = "aside"\n',
    "apps/aside/src/shared/__init__.py": "",
    "apps/aside/src/shared/helper.py": STEADY_HELPER,
    "apps/bot/pyproject.toml": NEEDS_CORE,
    "apps/bot/src/bot/__init__.py": "",
    BOT: CALLER.replace("from helper", "from shared.helper"),
}
UV = {"pyproject.toml": '[tool.uv.workspace]\nmembers = ["libs/*", "apps/*"]'}
WORKSPACES = {
    "uv": UV,
    "uv, any depth": {"pyproject.toml": '[tool.uv.workspace]\nmembers = ["./**/core/", "apps/b?t"]'},
    "pdm": {"pyproject.toml": '[tool.pdm.workspace]\nmembers = ["libs/*", "apps/bot"]'},
    "pdm, by path": {
        "pyproject.toml": '[dependency-groups]\ndev = ["-e file:///${PROJECT_ROOT}/libs/core#egg=acme-core",'
        '"-e bot @ file:///${PROJECT_ROOT}/apps/bot", {include-group = "x"}]'
    },
    "hatch": {"pyproject.toml": '[tool.hatch.envs.default]\nworkspace.members = ["libs/*", {path = "apps/bot"}]'},
    "hatch.toml": {"hatch.toml": '[envs.test.workspace]\nmembers = ["libs/*", "apps/*"]'},
    "poetry": {
        "pyproject.toml": '[tool.poetry.dependencies]\nbot = {path = "apps/bot", develop = true}\n'
        '[tool.poetry.group.dev.dependencies]\nacme-core = {path = "libs/core"}'
    },
    "pip": {"requirements.txt": "-e ./libs/core\n./apps/bot[fast]  # ours\n"},
    "plain folders in git": {".git/HEAD": ""},
}


@pytest.fixture
def repository(tmp_path):
    return Scratch(tmp_path).write(MEMBERS)


def causes(scratch, *arguments, **options):
    return [(f["code"], f["trace"][0]["path"]) for f in scratch.report(*arguments, **options)["findings"]]


@pytest.mark.parametrize("tool", WORKSPACES)
def test_naming_one_members_file_finds_what_it_breaks_in_another(repository, tool):
    repository.write(WORKSPACES[tool])
    assert causes(repository, HELPER) == causes(repository, BOT) == [("PFX101", HELPER)]


@pytest.mark.parametrize(
    "outside",
    [
        {"pyproject.toml": UV["pyproject.toml"] + '\nexclude = ["libs/c*"]'},
        {"pyproject.toml": '[tool.uv.workspace]\nmembers = ["*"]'},
        {".git/HEAD": "", ".gitignore": "libs/"},
        {".git/HEAD": "", "libs/core/.git": ""},
    ],
)
def test_a_package_that_is_no_member_stands_alone(repository, outside):
    assert causes(repository.write(outside), HELPER) == []


def test_a_home_folder_in_git_is_no_project(repository):
    assert causes(repository.write({".git/HEAD": ""}), HELPER, HOME=str(repository.root)) == []


def test_the_cache_notices_a_changed_manifest(repository):
    assert causes(repository.write(UV)) == [("PFX101", HELPER)]
    assert causes(repository.write({"apps/bot/pyproject.toml": NEEDS_CORE.replace("Acme_Core", "aside")})) == []
    assert causes(repository.write({"apps/bot/pyproject.toml": NEEDS_CORE})) == [("PFX101", HELPER)]


def test_a_member_keeps_its_settings_and_its_workspace(repository):
    own = NEEDS_CORE + '[tool.prefixlint]\nper-file-ignores = { "quiet.py" = ["PFX101"] }'
    repository.write(UV | {"apps/bot/pyproject.toml": own, "apps/bot/quiet.py": CLOCK})
    assert causes(repository) == causes(repository, BOT) == causes(repository, HELPER) == [("PFX101", HELPER)]
    assert repository.report()["summary"]["files"] == 7


@pytest.mark.parametrize("broken", ["[project\n", 'dependencies = ["prefixlint"\n', "name = 'é'".encode("utf-16")])
def test_a_broken_manifest_is_named_and_the_rest_is_checked(repository, broken):
    repository.write(UV | {"apps/aside/pyproject.toml": broken, "apps/aside/a.py": CLOCK})
    repository.write({"{{name}}/pyproject.toml": "{% if x %}", "{{name}}/a.py": ""})
    found = [(f["path"], f["code"]) for f in repository.report()["findings"]]
    assert found[:2] == [("apps/aside/a.py", "PFX101"), ("apps/aside/pyproject.toml", "PFX001")]
    assert [code for _, code in found[2:]] == ["PFX101"]
    assert [f["code"] for f in repository.report("apps/aside/a.py")["findings"]] == ["PFX101", "PFX001"]


def test_a_part_of_a_namespace_is_imported_from_it(scratch):
    caller = CALLER.replace("from helper import greeting", "from acme import core").replace("{greet", "{core.greet")
    scratch.write({"a/pyproject.toml": "", "a/src/acme/bot.py": caller})
    scratch.write({"b/pyproject.toml": "", "b/src/acme/core/__init__.py": CLOCK_HELPER})
    assert causes(scratch) == [("PFX101", "b/src/acme/core/__init__.py")]
