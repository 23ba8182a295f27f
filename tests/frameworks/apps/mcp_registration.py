import asyncio
from pathlib import Path

from mcp.server.mcpserver import MCPServer
from openai import OpenAI

RULES = Path("rules.md").read_text()

NAMES = ["search", "refund", "track", "cancel", "escalate"]
server = MCPServer("shop")


def handle(order: str) -> str:
    return order


for name in set(NAMES):
    server.add_tool(handle, name=name)
tools = [{"type": "function", "function": {"name": tool.name}} for tool in asyncio.run(server.list_tools())]
messages = [{"role": "system", "content": RULES}, {"role": "user", "content": "Where is my order?"}]
OpenAI().chat.completions.create(model="gpt-4.1", tools=tools, messages=messages)
