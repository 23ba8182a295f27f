from pathlib import Path

from agno import compaction  # noqa: F401  # for the remedy
from agno.agent import Agent
from agno.db.sqlite import SqliteDb
from agno.models.openai import OpenAIChat

RULES = Path("rules.md").read_text()

model = OpenAIChat(id="gpt-4.1")
agent = Agent(
    model=model, db=SqliteDb(db_file="runs.db"), instructions=RULES, add_history_to_context=True, num_history_runs=2
)
for turn in range(8):
    agent.run(f"Question {turn}", session_id="1")
