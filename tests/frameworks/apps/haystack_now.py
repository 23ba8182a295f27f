from pathlib import Path

from haystack.components.builders import ChatPromptBuilder
from haystack.components.generators.chat import OpenAIChatGenerator
from haystack.dataclasses import ChatMessage

RULES = Path("rules.md").read_text()

system = ChatMessage.from_system("It is {% now 'UTC', '%H:%M:%S.%f' %}.\n" + RULES)
builder = ChatPromptBuilder(template=[system, ChatMessage.from_user("{{ question }}")])
for turn in range(2):
    OpenAIChatGenerator(model="gpt-4.1").run(builder.run(question=f"Question {turn}")["prompt"])
