from pathlib import Path

from langchain.agents import create_agent
from langchain.agents.middleware import wrap_model_call
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver

RULES = Path("rules.md").read_text()


@wrap_model_call
def recent(request, handler):
    return handler(request.override(messages=request.messages[-7:]))


model = ChatOpenAI(model="gpt-4.1", use_responses_api=False)
agent = create_agent(model, system_prompt=RULES, middleware=[recent], checkpointer=InMemorySaver())
for turn in range(8):
    agent.invoke({"messages": [f"Question {turn}"]}, {"configurable": {"thread_id": "1"}})
