from pathlib import Path

from pydantic_ai import Agent
from pydantic_ai.capabilities import ProcessHistory

RULES = Path("rules.md").read_text()


def recent(messages):
    return messages[-7:]


agent = Agent("openai-chat:gpt-4.1", instructions=RULES, capabilities=[ProcessHistory(recent)])
history = []
for turn in range(8):
    history = agent.run_sync(f"Question {turn}", message_history=history).all_messages()
