"""The keys that mark a breakpoint, and the ways that people misspell them."""

import re

KEYS = ("cache_control", "cachePoint", "prompt_cache_breakpoint")
MARKER_WORD = re.compile(r"(?i)^(?:prompt[-_ ]?)?cach(?:e|ed|ing)?[-_ ]?(?:con?t?ro?l+s?|ctrl|points?|breakpoints?)$")
DEFAULT_TTL = {"cache_control": "5m", "cachePoint": "5m", "prompt_cache_breakpoint": "30m"}
