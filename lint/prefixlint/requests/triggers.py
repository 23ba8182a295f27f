"""Telling from a file's text which of its lines may hold a prompt, so that most code is never parsed.

Every pattern starts with a literal, which makes the search for it several times faster.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from prefixlint.knowledge.requests import Shape
from prefixlint.requests.senders import names_a_sender
from prefixlint.source.words import key_of

CACHE_READS = "cache_read_input_tokens|cacheReadInputTokens"
TEMPLATE_USES = (
    *("invoke", "ainvoke", "stream", "astream", "partial"),
    *("format", "format_messages", "format_prompt", "aformat", "aformat_messages", "aformat_prompt"),
)


class _Cue(NamedTuple):
    word: str
    """A part of a word that the file must hold."""
    pattern: str
    follows: str = ""
    """The characters of which one must come before it, white space aside."""
    fits: Callable[[str, int], object] | None = None
    """A closer look at the text around a match."""


def _near(*patterns: str) -> Callable[[str, int], bool]:
    wanted = [re.compile(pattern) for pattern in patterns]
    return lambda text, at: all(one.search(text, max(at - _REACH, 0), at + _REACH) for one in wanted)


def _is_in_a_sending_call(text: str, at: int) -> bool:
    """Say whether the call that is open here may send a prompt. In doubt, it may."""
    start, depth = max(at - _REACH, 0), 0
    for bracket in reversed(list(_BRACKETS.finditer(text, start, at + 1))):
        depth += 1 if bracket[0] == ")" else -1
        if depth < 0:
            name = _LAST_NAME.search(text, max(bracket.start() - 80, 0), bracket.start())
            return not name or name[0] == "dict" or names_a_sender(name[0]) or _has_system_keyword(text, at)
    return True


_REACH = 4_000  # characters
_BRACKETS = re.compile(r"[()]")
_LAST_NAME = re.compile(r"\b\w+\Z")
_has_system_keyword = _near(r"system\s*=(?!=)")


_SHAPES = (
    _Cue("role", r"""role["']?\s*[:=]\s*(?:["'](?:system|developer)["']|[\w.]*\.(?:SYSTEM|system|developer)\b)"""),
    _Cue("system", r'"system"\s*,', "("),
    _Cue("system", r"'system'\s*,", "("),
    _Cue("System", r"System(?:Chat|Prompt)?(?:Message|Part)\s*\("),
    _Cue("sys", r"""sys(?:tem)?_(?:prompt|message|instructions?)(?:["']\])?\s*(?::[^=\n]+)?\+?=(?!=)"""),
    _Cue("system_", r"def \w*system_(?:prompt|message|instructions?)\s*\("),
    _Cue("get_instructions", "def get_instructions"),
    _Cue("messages", r"""messages["']\s*:""", fits=_near("model|max_tokens|anthropic_version")),
    _Cue("messages", r"messages\s*=(?!=)", "(,", _is_in_a_sending_call),
    _Cue("messages", r"\(messages[,)]", fits=_is_in_a_sending_call),
    _Cue("instructions", r"""instructions["']\s*:""", fits=_near("""model["']""", """input["']""")),
    _Cue("input_schema", r"""input_schema["']\s*:"""),
    _Cue("input_schema", r"input_schema\s*=(?!=)", "(,"),
    _Cue("parameters", r"""parameters["']\s*:""", fits=_near("""name["']""", """description["']""")),
    _Cue("PromptTemplate", "PromptTemplate"),
    _Cue("prompt_cache_key", "prompt_cache_key"),
    _Cue("ach", r"""ach(?:e|ed|ing)?[-_ ]?(?:[cC]on?t?ro?l+s?|[cC]trl|[pP]oints?|[bB]reakpoints?)["']?\]?\s*[:=]"""),
)
_ALSO_SOUGHT = ("langchain", "chain", *CACHE_READS.split("|"))
_USES_A_CHAIN = re.compile(r"chain\w*\.a?(?:invoke|stream)\(")
_KEPT_AS = re.compile(r"\b(\w+) = (?:(?:functools\.)?partial\(\s*)?[\w.]+\Z")
_ALIAS = re.compile(r"\s+as\s+(\w+)")


def last_word(pattern: str) -> str:
    return re.split(r"[.*]", pattern)[-1]


def _first_word(pattern: str) -> str:
    return re.split(r"[.*]", pattern)[0]


class Sighting(NamedTuple):
    offsets: list[int]
    shapes: list[Shape]
    """The entries of the tables that the file may use."""
    callees: set[str]
    """The last words of their calls, under any name that the file imports them as."""
    has_templates: bool


def _call_cue(call: str) -> _Cue:
    word = re.escape(last_word(call))
    if re.search(r"\.[A-Z]\w*\.[a-z]\w*$", call):
        return _Cue(last_word(call), rf"\.{word}\s*\(", fits=_is_on_a_class)
    return _Cue(last_word(call), rf"{word}\s*\(" if call.endswith(f"*{word}") else rf"{word}(?<!\w{word})\s*\(")


def _is_on_a_class(text: str, at: int) -> bool:
    owner = _LAST_NAME.search(text, max(at - 80, 0), at)
    return bool(owner and owner[0][0].isupper())


class UsageCues(NamedTuple):
    counts_input: bool
    reads_cache: bool
    has_messages: bool


def usage_cues(text: str) -> UsageCues:
    return UsageCues(bool(re.search("input_?[tT]okens", text)), bool(re.search(CACHE_READS, text)), "messages" in text)


class _Entry:
    def __init__(self, shape: Shape) -> None:
        self.shape = shape
        self.gates: list[list[str]] = [[_first_word(name) for name in shape.imports]] if shape.imports else []
        self.gates += [[_first_word(name) for name in (*shape.calls, *shape.receivers)]] * bool(
            shape.is_built_in and (shape.calls or shape.receivers)
        )
        if shape.also_needs:
            self.gates += [list(shape.also_needs), ["messages", "contents", "instructions"]]
        self.calls = [word for word in dict.fromkeys(map(last_word, shape.calls)) if word]
        self.cues = list(dict.fromkeys(_call_cue(call) for call in shape.calls if last_word(call)))
        self.cues += [_Cue(name, rf"@[\w.]*{re.escape(name)}\b") for name in shape.decorators]
        self.kept = [_Cue(_first_word(m), rf"{re.escape(m)}\b(?!\s*[(.])") for m in shape.methods if "." in m]
        for method in shape.methods:
            path = r"\s*\.(?:with_\w+\.)?".join(map(re.escape, method.split(".")))
            self.cues.append(_Cue(_first_word(method), rf"{path}\b" if "." in method else rf"\.{path}\s*[(,]"))
        self.words = {cue.word for cue in (*self.cues, *self.kept)}


class Triggers:
    def __init__(self, shapes: Sequence[Shape]) -> None:
        self._entries = [_Entry(shape) for shape in shapes]
        sought = {*_ALSO_SOUGHT, *(cue.word for cue in _SHAPES)}
        for entry in self._entries:
            sought.update(*entry.gates, entry.words)
        self._keys = [(word, key_of(word)) for word in sought if word]
        self._seen: set[bytes] = set()
        self._telling: dict[bytes, set[str]] = {}
        """For each word that was seen, the sought ones that are a part of it."""

    def may_hold_a_prompt(self, data: bytes, words: frozenset[bytes]) -> bool:
        reads_usage = not self._present(words).isdisjoint(CACHE_READS.split("|"))
        return reads_usage or bool(self.sight(data.decode("latin-1"), words).offsets)

    def _present(self, words: frozenset[bytes]) -> set[str]:
        """Return the sought words that are a part of any of these. Files share most words; each is searched once."""
        new = b" ".join([b"", *(words - self._seen), b""])
        self._seen |= words
        for sought, key in self._keys:
            start = new.find(key)
            while start >= 0:
                end = new.find(b" ", start)
                self._telling.setdefault(new[new.rfind(b" ", 0, start) + 1 : end], set()).add(sought)
                start = new.find(key, end)
        return {""}.union(*(self._telling[word] for word in words if word in self._telling))

    def sight(self, text: str, words: frozenset[bytes]) -> Sighting:
        present = self._present(words)
        has = present.__contains__
        offsets = [offset for cue in _SHAPES if has(cue.word) for offset in _found(cue, text)]
        shapes = []
        callees: set[str] = set()
        for entry in self._entries:
            if not present.isdisjoint(entry.words) and not any(map(present.isdisjoint, entry.gates)):
                aliases = [alias for word in entry.calls if has(word) for alias in _aliases(word, text)]
                aliases += [alias for kept in entry.kept if has(kept.word) for alias in _names_given(kept, text)]
                cues = (*entry.cues, *(_Cue("", rf"{alias}\s*\(") for alias in aliases))
                if own := [offset for cue in cues if has(cue.word) for offset in _found(cue, text)]:
                    offsets += own
                    shapes.append(entry.shape)
                    callees.update(
                        entry.calls, aliases, map(last_word, (*entry.shape.methods, *entry.shape.decorators))
                    )
        has_templates = has("langchain") or (has("chain") and bool(_USES_A_CHAIN.search(text)))
        if has_templates:
            offsets += _found(_Cue("", rf"\.(?:{'|'.join(TEMPLATE_USES)})\("), text)
        return Sighting(sorted(offsets), shapes, callees, has_templates)


def _aliases(word: str, text: str) -> list[str]:
    return re.findall(re.escape(word) + _ALIAS.pattern, text)


def _names_given(method: _Cue, text: str) -> Iterator[str]:
    """Yield `send` for `send = client.messages.create`, with or without `partial`."""
    for offset in _found(method, text):
        if named := _KEPT_AS.search(text, max(offset - 200, 0), offset):
            yield named[1]


def _found(cue: _Cue, text: str) -> Iterator[int]:
    for match in re.finditer(cue.pattern, text):
        start = match.start()
        if (not cue.follows or _comes_after(cue.follows, text, start)) and (not cue.fits or cue.fits(text, start)):
            yield start


def _comes_after(characters: str, text: str, start: int) -> bool:
    before = text[max(start - 200, 0) : start].rstrip()
    # A comment may end the line before an argument.
    return before.endswith(tuple(characters)) or "#" in before[before.rfind("\n") + 1 :]
