"""Files as people save them, files that Python would refuse, and grammar newer than the running Python."""

import sys

import pytest
from cli.scratch import CLOCK, program

from prefixlint.limits import LIMITS

ACCENTED = "# -\n" + CLOCK.replace("It is", "Voilà")


def places(scratch):
    findings = scratch.report()["findings"]
    return {f["path"]: (f["code"], f["line"], f["column"], f["end_column"]) for f in findings}


def test_however_a_file_is_saved_the_finding_is_the_same(scratch):
    files = {
        "plain.py": ACCENTED,
        "with a bom.py": ACCENTED.encode("utf-8-sig"),
        "crlf.py": ACCENTED.replace("\n", "\r\n"),
        "cr.py": ACCENTED.replace("\n", "\r"),
        "déclaré.py": ACCENTED.replace("# -", "# coding: cp1252").encode("cp1252"),
        "separators.py": ACCENTED.replace("# -", "\f# \u2028 \x85"),
        "old_escape.py": ACCENTED + 'DIGIT = "\\d"',
    }
    column = ACCENTED.splitlines()[7].index("datetime") + 1
    assert places(scratch.write(files)) == dict.fromkeys(files, ("PFX101", 8, column, column + len("datetime.now()")))
    assert scratch.run("check", "--no-cache").stderr.count("Warning") == 0


def test_what_python_would_refuse_is_named_and_the_rest_is_checked(scratch):
    refused = {
        "latin.py": (b"a = 1\nb = 2\nc = '\xe9'\n", 3, "0xe9 is not valid utf-8"),
        "unknown.py": ("# coding: klingon\n", 1, "klingon"),
        "not_text.py": ("# coding: hex\n", 1, "encoding"),
        "wide.py": ("a = 1\n".encode("utf-16"), 1, "null bytes" if sys.version_info >= (3, 14) else "encoding"),
        "null.py": ("a = 1\n\0", 2, "null byte"),
        "unclosed.py": ("a = 1\nb = (\n", 2, "never closed"),
        "newer_then_broken.py": ("type A = int\nb = f'{a['k']}'\nc = = 1\n", 3, "invalid syntax"),
        "deep.py": ("a = " + "-" * 50_000 + "1", 1, "nested too deeply"),
        "deep_and_newer.py": ("type A = " + "[" * 900 + "]" * 900, 1, "nested"),
        "huge.py": ("#" * (LIMITS.source_bytes + 1), 1, "larger than the limit"),
    }
    scratch.write({"app.py": CLOCK} | {name: content for name, (content, _, _) in refused.items()})
    findings = {finding["path"]: finding for finding in scratch.report("app.py", *refused)["findings"]}
    assert findings.pop("app.py")["code"] == "PFX101"
    assert findings.keys() == refused.keys()
    for name, (_, line, cause) in refused.items():
        assert (findings[name]["code"], findings[name]["line"]) == ("PFX001", line)
        assert cause in findings[name]["message"]


def test_an_endless_chain_does_not_crash_the_parser(scratch):
    scratch.write({"app.py": CLOCK, "chain.py": "a = a" + ".b()" * 150_000})
    assert "app.py:7 PFX101" in scratch.found("app.py", "chain.py")


@pytest.mark.parametrize(
    "system",
    [
        'f"é {datetime.now().strftime("%H:%M")}"',
        'f"{"\\n".join(["a", "b"])} {f"{datetime.now()}"}"',
        'f"{  # a comment\n datetime.now()}"',
        'f"""\n  {date}\n  é {datetime.now()}"""',
        '("Rules. "\n  f"It is {datetime.now()}")',
    ],
)
def test_python_3_14_is_understood_and_fields_are_placed(scratch, system):
    newer = """
type Pair[T = int] = tuple[T, T]
class Box[*Ts]:
    def label(self, *items: *Ts):
        try:
            return t"{items}"
        except KeyError, IndexError:
            return None
"""
    text = program(system).replace("def ask(", "def ask[T](") + newer
    (finding,) = scratch.write({"app.py": text}).report()["findings"]
    cause = finding["trace"][0]
    assert finding["code"] == "PFX101"
    assert text.split("\n")[cause["line"] - 1][cause["column"] - 1 :].startswith("datetime.now()")
