"""Who calls, overrides and writes."""

import pytest

from stages.support import function, linked

BUILD = "def build(text): return text\n"
DESK = "class Desk:\n    def build(self, text): return text\n"


def callers(index, name="build", path="lib.py"):
    return [
        (s.occurrence.scope.module.path, s.call.lineno, s.certainty.name)
        for s in index.callers(function(index, name, path))
    ]


@pytest.mark.parametrize(
    ("lib", "app", "certainty"),
    [
        (BUILD, "from lib import build as make\nmake(x)", "SURE"),
        (BUILD, "import lib\nlib.build(x)", "SURE"),
        (BUILD, "from lib import *\nbuild(x)", "SURE"),
        (BUILD, "from lib import build; TABLE = {'a': build}\nTABLE[key](x)", "SURE"),
        (BUILD, "import asyncio; from lib import build\nasyncio.to_thread(build, x)", "SURE"),
        (BUILD, "from lib import build\ndef run(step): return step(x)\nrun(build)", "SURE"),
        (DESK, "from lib import Desk\nDesk().build(x)", "SURE"),
        (DESK, "from lib import Desk\ndef f(desk: Desk): desk.build(x)", "SURE"),
        (DESK, "\ndef f(desk): desk.build(x)", "LIKELY"),
    ],
)
def test_a_call_is_linked(lib, app, certainty):
    assert callers(linked(app, lib=lib)) == [("app.py", 2, certainty)]


@pytest.mark.parametrize(
    ("lib", "files"),
    [
        (BUILD, {"app": "def build(text): pass\nbuild(x)"}),
        (BUILD, {"test_lib": "from lib import build\nbuild(x)"}),
        (DESK, {"app": "import docker\ndef f(client: docker.Client): client.build(x)"}),
        (DESK, {"app": "class Other:\n    def build(self, text): pass\ndef f(desk): desk.build(x)"}),
    ],
)
def test_another_call_of_that_name_is_not(lib, files):
    assert callers(linked(lib=lib, **files)) == []


def test_overrides_are_found_in_files_that_nothing_imports():
    heirs = {
        f"desk{n}": f"from lib import Desk\nclass Desk{n}(Desk):\n    def build(self, text): pass" for n in range(30)
    }
    index = linked("from lib import Desk\nclass Plain(Desk): pass", lib=DESK, **heirs)
    found = index.symbols.overriders(function(index, "build", "lib.py").owner, "build")
    assert {cls.name for cls in found} == {f"Desk{n}" for n in range(30)}


def test_a_write_from_outside_counts_only_for_its_own_class():
    app = "from lib import Desk\nclass Other: pass\ndef mine(d: Desk): d.note = 1\ndef theirs(o: Other): o.note = 2"
    index = linked(app, lib=DESK)
    writes = index.links.outside_writes(function(index, "build", "lib.py").owner, "note")
    assert [write.scope.name for write in writes] == ["mine"]
