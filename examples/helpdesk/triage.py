"""Sorts the night's email before the shop opens."""

import anthropic

from helpdesk.prompts import HANDBOOK

MODEL = "claude-opus-5"
client = anthropic.Anthropic()


def warm_up() -> None:
    placeholder = {"type": "text", "text": "warm-up", "cache_control": {"type": "ephemeral"}}
    client.messages.create(
        model=MODEL,
        max_tokens=0,
        system=[{"type": "text", "text": HANDBOOK}],
        messages=[{"role": "user", "content": [placeholder]}],
    )


def section_for(email: str) -> str:
    response = client.messages.create(
        model=MODEL,
        max_tokens=20,
        system=[{"type": "text", "text": HANDBOOK, "cache_control": {"type": "ephemeral"}}],
        messages=[{"role": "user", "content": f"Which section of the handbook answers this?\n\n{email}"}],
    )
    return response.content[0].text
