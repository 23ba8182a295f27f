from pathlib import Path

from agents import Agent, RunConfig, Runner, SessionSettings, SQLiteSession, set_default_openai_api

RULES = Path("rules.md").read_text()

set_default_openai_api("chat_completions")
agent = Agent(name="desk", model="gpt-4.1", instructions=RULES)
session, config = SQLiteSession("1"), RunConfig(session_settings=SessionSettings(limit=4))
for turn in range(8):
    Runner.run_sync(agent, f"Question {turn}", session=session, run_config=config)
