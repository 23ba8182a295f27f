"""What the agent is told."""

from pathlib import Path

from helpdesk import shop

HANDBOOK = (Path(__file__).parent / "handbook.md").read_text()


def system_prompt() -> str:
    sections = [
        f"You answer customers of {shop.NAME}.",
        f"It is now {shop.local_time()}.",
        HANDBOOK,
    ]
    return "\n\n".join(sections)
