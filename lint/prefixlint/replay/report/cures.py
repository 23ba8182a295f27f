"""What to do about each cause."""

from prefixlint.replay.outcome import Outcome

_BY_RULE = {
    "unsorted-json": "Dump the mapping with `sort_keys=True`.",
    "unordered-iteration": "Sort the items before they go into the request.",
    "varying-tools": "Send the same tools on every request, and limit them with `tool_choice` or deferred loading.",
    "history-rewritten": "Only append to the history. If it must be cut, cut much at once and seldom.",
    "fork-rebuilds-prefix": "Resend the conversation with its tools and system text, and append the task.",
    "breakpoint-on-varying-block": "End a marked block where the shared text ends, and put what differs behind it.",
    "breakpoint-on-placeholder": "Mark the last shared block of the pre-warm, and not its placeholder.",
    "setting-changes-mid-conversation": "Keep it the same for the whole conversation.",
    "volatile-cache-key": "Use one key for all requests that share a prefix, or one for each conversation.",
}
_BY_REASON = {
    "expired": "Ask for a longer lifetime, or send the requests closer together.",
    "lookback": "Add a marker within 20 blocks of the previous request's last one.",
    "below-minimum": "Remove the marker, or let it cover more of the text that requests share.",
    "concurrent": "Send one request first, and the others once its reply has begun.",
    "workspace": "Send requests that share a prefix from one workspace.",
    "no-breakpoint": "Put a marker on the last block that requests share.",
    "rejected": "Mend the request, which the API refuses.",
}
_BY_DOUBT = {
    "markers": "See that a marker ends the text that requests share. `prefixlint map` shows where they are.",
    "lifetime": "If the marker has the default lifetime, ask for a longer one.",
    "lookback": "Keep an explicit marker on the end of the previous request.",
    "best-effort": "Nothing in the requests needs to change. Some misses are normal here.",
    "eviction": "If it happens often, compare what a gateway sends on, or ask for the provider's cache diagnostics.",
}


def cure(outcome: Outcome) -> str:
    diagnosis = outcome.diagnosis
    if diagnosis.doubt:
        return _BY_DOUBT[diagnosis.doubt]
    if found := _BY_REASON.get(diagnosis.reason or "") or _BY_RULE.get(next(iter(diagnosis.rules), "")):
        return found
    if not diagnosis.rules:
        return "Use a model that keeps earlier thinking, or accept one miss for each user turn."
    if diagnosis.reason == "tools-changed":
        return "Keep the value out of the tool's definition. Put it in the newest user turn or in the tool's result."
    if outcome.prompt.interval:
        return "Move the value into the newest user turn, behind all that stays the same."
    return "Move the value into the newest user turn, behind the last marker. The end of the same block is not enough."
