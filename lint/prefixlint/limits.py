"""Every cap on input and work. docs/limits.md says what happens past each."""

from typing import NamedTuple


class Limits(NamedTuple):
    source_bytes: int = 10_000_000
    prompt_file_bytes: int = 2_000_000
    yaml_brackets: int = 200
    # A project this small is parsed whole, so that a broken file is reported even if no prompt needs it.
    parse_all_bytes: int = 1_000_000

    # Work on one request, as seen from one chain of callers.
    steps: int = 48_000
    test_steps: int = 100
    least_share: int = 250
    callee_steps: int = 250
    decider_steps: int = 600
    all_decider_steps: int = 4_000
    origin_steps: int = 1_500
    all_origin_steps: int = 4_000
    writer_steps: int = 1_200
    attribute_steps: int = 2_500
    converter_steps: int = 700
    list_steps: int = 4_000
    turn_steps: int = 800
    old_turn_steps: int = 200
    origin_depth: int = 2
    nesting: int = 6_000
    call_depth: int = 100
    text_bytes: int = 2_000_000

    # Breadth: past these a value is unknown, or a caller is not followed.
    breadth: int = 24
    unrolled_items: int = 64
    overrides: int = 6
    callers: int = 8
    caller_candidates: int = 24
    caller_files: int = 8
    caller_depth: int = 5
    partial_caller_depth: int = 3
    history_depth: int = 3
    contexts: int = 24
    context_steps: int = 10_000
    # Work on callers, for a request with little text of its own, one with a page of it, and one with a marker.
    chain_steps: tuple[int, int, int] = (3_000, 4_000, 12_000)
    file_chain_steps: tuple[int, int, int] = (5_000, 8_000, 20_000)
    least_chain_steps: int = 400
    wrapper_steps: int = 500


LIMITS = Limits()
