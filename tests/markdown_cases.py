"""Reads the Markdown cases. tests/cases/README.md gives the format."""

import re
from pathlib import Path
from typing import NamedTuple

FOLDER = Path(__file__).parent / "cases"
HANDBOOK = "Answer from the handbook and cite the section.\n" * 600

_BLOCK = re.compile(r"^```\w+(?: (\S+))?\n(.*?)^```$", re.M | re.S)
_MARK = re.compile(r"# (error|warning|flag|hint): ([a-z-]+(?:\|[a-z-]+)*)")


class Case(NamedTuple):
    name: str
    files: dict[str, str]

    def write(self, root):
        for name, text in self.files.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(text, encoding="utf-8")

    def faults(self, findings):
        """Return each mark that no finding answers, and each finding that no mark asks for."""
        left, wrong = list(findings), []
        for name, text in self.files.items():
            for number, line in enumerate(text.splitlines(), 1):
                for severity, rules in _MARK.findall(line):
                    wanted = ("error", "warning") if severity == "flag" else (severity,)
                    fits = [f for f in left if f.rule in rules.split("|") and f.severity in wanted]
                    fits = [f for f in fits if (name, number) in {at.span[:2] for at in (f, *f.trace)}]
                    if fits:
                        left.remove(fits[0])
                    else:
                        wrong.append(f"missing {severity} {rules} at {name}:{number}")
        return wrong + [f"unexpected {f.severity} {f.rule} at {f.span.path}:{f.span.line}: {f.message}" for f in left]


def read_cases():
    prelude = (FOLDER / "prelude.txt").read_text()
    for page in sorted(set(FOLDER.glob("*.md")) - {FOLDER / "README.md"}):
        for section in re.split(r"^## ", page.read_text(encoding="utf-8"), flags=re.M)[1:]:
            files = {"pyproject.toml": "", "rules.md": HANDBOOK}
            for name, text in _BLOCK.findall(section):
                files[name or "app.py"] = text if name else f"{prelude}\n\n{text}"
            yield Case(f"{page.stem}: {section.splitlines()[0]}", files)
