"""Short ways to write requests, and to ask the model about them."""

import json

from prefixlint.knowledge.models import Models
from prefixlint.replay.logs import read_log
from prefixlint.replay.run import replay

RULES = "Answer from the handbook, and cite the section that you used. " * 400
MARK = {"type": "ephemeral"}
HOUR = {"type": "ephemeral", "ttl": "1h"}


def text(words, marker=None):
    return {"type": "text", "text": words, **({"cache_control": marker} if marker else {})}


def user(*blocks):
    return {"role": "user", "content": blocks[0] if isinstance(blocks[0], str) else list(blocks)}


def assistant(*blocks):
    return {**user(*blocks), "role": "assistant"}


def tool(name, **more):
    return {"name": name, "description": f"Runs {name}.", "input_schema": {"type": "object"}, **more}


def ask(question="Why?", **more):
    return {
        "model": "claude-opus-5",
        "max_tokens": 64,
        "system": [text(RULES, MARK)],
        "messages": [user(question)],
        **more,
    }


def turns(count, topic="Question"):
    """Return a history that ends in the user's turn number `count`."""
    pairs = [(user(f"{topic} {number}"), assistant(f"Answer {number}")) for number in range(count)]
    return [message for pair in pairs for message in pair][:-1]


def chat(count, **more):
    return ask(**{"messages": turns(count), "cache_control": MARK, **more})


def at(time, request, **more):
    return {"request": request, "time": time, **more}


def outcomes(*lines):
    return list(replay(read_log(json.dumps(line).encode() for line in lines), Models()))


def reasons(*lines):
    return [outcome.diagnosis.reason for outcome in outcomes(*lines)]


def last(*lines):
    return outcomes(*lines)[-1].diagnosis


def as_log(*lines):
    return "".join(json.dumps(line) + "\n" for line in lines).encode()
