"""What the providers call the counts of tokens in a reply."""

# Anthropic's name for each count, then Bedrock's. Their input leaves out what was read from the cache or written to it.
SPLIT_COUNTS = {
    "input": ("input_tokens", "inputTokens"),
    "output": ("output_tokens", "outputTokens"),
    "read": ("cache_read_input_tokens", "cacheReadInputTokens"),
    "write": ("cache_creation_input_tokens", "cacheWriteInputTokens"),
}
# OpenAI's, DeepSeek's and Gemini's: the way to the cached tokens, and the count beside it that holds them already.
INCLUDED_IN = {
    ("prompt_tokens_details", "cached_tokens"): "prompt_tokens",
    ("input_tokens_details", "cached_tokens"): "input_tokens",
    ("prompt_cache_hit_tokens",): "prompt_tokens",
    ("cached_content_token_count",): "prompt_token_count",
    ("cachedContentTokenCount",): "promptTokenCount",
}
CACHE_COUNTS = (*SPLIT_COUNTS["read"], *(way[0] for way in INCLUDED_IN))

WHOLE_INPUTS = {"UsageMetadata": "input_tokens"}
"""Records of a framework, and the field in which each wants all of the input, cached or not."""
