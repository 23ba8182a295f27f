"""Rules by the names that users give them."""

from collections.abc import Iterable

from prefixlint.errors import UsageError
from prefixlint_rules import Rule, catalogue


def suggestion(wrong: str, valid: Iterable[str]) -> str:
    """Return "; did you mean ...?" with the nearest valid name."""
    import difflib

    names = list(valid)
    completed = [name for name in names if name.lower().startswith(wrong.lower())]
    nearest = completed or difflib.get_close_matches(wrong, names, n=1, cutoff=0)
    return f"; did you mean `{nearest[0]}`?" if nearest else ""


def find_rule(name: str) -> Rule | None:
    return next((rule for rule in catalogue() if name.upper() == rule.code or name.lower() == rule.name), None)


def unknown_rule(name: str) -> str:
    known = (label for rule in catalogue() for label in (rule.name, rule.code))
    return f"unknown rule `{name}`{suggestion(name, known)}"


def codes_for(selector: str) -> frozenset[str]:
    """Return the codes that a rule's name, a code, the start of a code or ALL stands for."""
    if rule := find_rule(selector):
        return frozenset({rule.code})
    start = "PFX" if selector.upper() == "ALL" else selector.upper()
    codes = frozenset(rule.code for rule in catalogue() if start.startswith("PFX") and rule.code.startswith(start))
    if not codes:
        raise UsageError(unknown_rule(selector))
    return codes


def choose(start: frozenset[str], select: Iterable[str] | None, ignore: Iterable[str]) -> frozenset[str]:
    """Apply `select` and `ignore` to the codes in `start`. The narrower selector wins, and `ignore` wins a tie."""
    chosen = start if select is None else frozenset()
    steps = [(codes_for(name), False) for name in select or ()] + [(codes_for(name), True) for name in ignore]
    for codes, ignored in sorted(steps, key=lambda step: (-len(step[0]), step[1])):
        chosen = chosen - codes if ignored else chosen | codes
    return chosen
