import asyncio
from datetime import datetime
from pathlib import Path

from agent_framework import Agent, ContextProvider
from agent_framework.openai import OpenAIChatCompletionClient

RULES = Path("rules.md").read_text()


class Clock(ContextProvider):
    async def before_run(self, *, agent, session, context, state):
        context.extend_instructions(self.source_id, f"It is {datetime.now()}.")


async def main():
    agent = Agent(OpenAIChatCompletionClient(model="gpt-4.1"), RULES, context_providers=[Clock("clock")])
    for turn in range(2):
        await agent.run(f"Question {turn}")


asyncio.run(main())
