"""The identifiers in a file, found without parsing it."""

import functools
import string

_WORD_BYTES = (string.ascii_letters + string.digits + "_").encode()
_BLANK_THE_REST = bytes(byte if byte in _WORD_BYTES else ord(" ") for byte in range(256))


def words_in(data: bytes) -> frozenset[bytes]:
    """Return every run of ASCII word characters. They read the same in any encoding that Python source may use."""
    return frozenset(data.translate(_BLANK_THE_REST).split())


@functools.lru_cache(maxsize=4096)
def key_of(name: str) -> bytes:
    """Return a word that `words_in` finds in any file that holds the identifier."""
    return max(words_in(name.encode(errors="replace")), key=lambda word: (len(word), word), default=b"def")
