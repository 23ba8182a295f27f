"""`prefixlint map`."""

import json

from cli.scratch import CLEAN, CLOCK, program


def drawn(scratch, *arguments):
    return json.loads(scratch.run("map", "--output-format", "json", *arguments).stdout)["requests"]


def test_a_healthy_request_is_cached_through_its_breakpoint(scratch):
    scratch.write({"app.py": CLEAN, "rules.md": "Answer from the handbook.\n" * 400})
    [request] = drawn(scratch)
    system = request["parts"][0]
    assert (request["path"], request["line"], request["model"]) == ("app.py", 8, "claude-opus-5")
    assert (system["tier"], system["pace"], system["breakpoints"]) == ("system", "fixed", ["5m"])
    assert 1500 < system["tokens"] < 4500
    assert request["cached_parts"] == 1
    text = scratch.run("map").stdout
    order = [
        text.index(piece) for piece in ("Answer from the", "breakpoint (5m)", "cached prefix ends here", "history")
    ]
    assert order == sorted(order)
    assert request["verdict"] in text


def test_a_clock_ends_the_prefix(scratch):
    done = scratch.write({"app.py": CLOCK}).run("map")
    [request] = drawn(scratch)
    assert (done.returncode, request["cached_parts"]) == (0, 0)
    assert "request" in [part["pace"] for part in request["parts"]]
    assert "nothing is read from the cache" in done.stdout


def test_an_unknown_part_has_its_reason(scratch):
    scratch.write({"app.py": program("vault.fetch()", imports="import vault")})
    part = drawn(scratch)[0]["parts"][0]
    assert (part["pace"], part["tokens"]) == ("unknown", None)
    assert part["reason"].split()[0] in scratch.run("map").stdout


def test_paths_choose_the_requests_and_a_broken_file_is_named(scratch):
    scratch.write({"a.py": CLEAN, "b.py": CLOCK, "c.py": "def f(:"})
    assert [request["path"] for request in drawn(scratch, "b.py")] == ["b.py"]
    assert scratch.run("map").stderr.startswith("c.py:1: ")
