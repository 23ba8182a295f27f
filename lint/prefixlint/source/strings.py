"""A pattern for one string literal, less its prefix, as Python read them before 3.12."""


def _quoted_by(q: str) -> str:
    long = rf"{q * 3}[^{q}\\]*(?:(?:\\[\s\S]|{q}(?!{q * 2}))[^{q}\\]*)*{q * 3}"
    short = rf"{q}[^{q}\\\n]*(?:\\[\s\S][^{q}\\\n]*)*{q}"
    return f"{long}|{short}"


STRING = "(?:" + _quoted_by('"') + "|" + _quoted_by("'") + ")"
