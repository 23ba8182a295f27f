import asyncio
from pathlib import Path

from autogen_agentchat.agents import AssistantAgent
from autogen_core import model_context
from autogen_ext.models.openai import OpenAIChatCompletionClient

RULES = Path("rules.md").read_text()


async def main():
    client, context = OpenAIChatCompletionClient(model="gpt-4.1"), model_context.BufferedChatCompletionContext(5)
    agent = AssistantAgent("desk", client, system_message=RULES, model_context=context)
    for turn in range(8):
        await agent.run(task=f"Question {turn}")


asyncio.run(main())
