"""A rule's manual page, for `prefixlint rule` and for docs/rules."""

from prefixlint_rules import Rule


def summary(rule: Rule) -> str:
    return rule.manual.partition("\n")[0]


def page(rule: Rule) -> str:
    return f"# {rule.name} ({rule.code})\n\n{rule.manual}\n"
