import asyncio
from pathlib import Path

from google.adk.agents import LlmAgent
from google.adk.apps import App
from google.adk.plugins.context_filter_plugin import ContextFilterPlugin
from google.adk.runners import InMemoryRunner

RULES = Path("rules.md").read_text()

agent = LlmAgent(name="desk", model="gemini-2.5-pro", instruction=RULES)
app = App(name="desk", root_agent=agent, plugins=[ContextFilterPlugin(num_invocations_to_keep=2)])
asyncio.run(InMemoryRunner(app=app).run_debug([f"Question {turn}" for turn in range(8)], quiet=True))
