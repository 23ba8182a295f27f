from pathlib import Path

from langchain_core.messages import RemoveMessage, SystemMessage
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph

RULES = Path("rules.md").read_text()

model = ChatOpenAI(model="gpt-4.1", use_responses_api=False)


def prune(state):
    if len(state["messages"]) > 4:
        return {"messages": [RemoveMessage(id=message.id) for message in state["messages"][:-9]]}
    return {}


def answer(state):
    return {"messages": [model.invoke([SystemMessage(RULES), *state["messages"]])]}


graph = StateGraph(MessagesState).add_sequence([prune, answer]).add_edge(START, "prune").compile(InMemorySaver())
for turn in range(8):
    graph.invoke({"messages": [f"Question {turn}"]}, {"configurable": {"thread_id": "1"}})
