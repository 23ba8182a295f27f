from pathlib import Path

from strands import Agent
from strands.agent import conversation_manager
from strands.models.openai import OpenAIModel

RULES = Path("rules.md").read_text()

manager = conversation_manager.SlidingWindowConversationManager(4)
agent = Agent(model=OpenAIModel(model_id="gpt-4.1"), system_prompt=RULES, conversation_manager=manager)
for turn in range(8):
    agent(f"Question {turn}")
