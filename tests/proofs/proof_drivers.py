"""How each rule's example is used. The same driver runs the example and its remedy."""

import contextlib
import inspect
from collections.abc import Callable
from types import SimpleNamespace
from typing import NamedTuple

QUESTIONS = ["Where is my order?", "Can I return it?", "Who pays the postage?"]


class Proof(NamedTuple):
    drive: Callable[[SimpleNamespace], object]
    """Takes the names that the code defines."""
    reason: str
    """Why the example must miss."""
    hash_seeds: tuple[int, ...] = ()
    """If given, the driver runs in a process of its own for each."""
    latency: float = 0.001
    remedy_misses: int = 0
    """For a remedy that only makes the miss rare."""


def user(words):
    return {"role": "user", "content": words}


def histories():
    """Yield one conversation as it stands at each of its turns."""
    history = []
    for question in QUESTIONS:
        history = [*history, user(question)]
        yield history
        history = [*history, {"role": "assistant", "content": "Done."}]


def ask_each(app):
    for question in QUESTIONS:
        app.ask(question)


def ask_once(app):
    app.ask(QUESTIONS[0])


def ask_as_different_users(app):
    for user_id, question in zip(("ann", "bob", "cy"), QUESTIONS, strict=True):
        app.ask(user_id, question)


def ask_with_retrieval(app):
    index = SimpleNamespace(search=lambda question: f"Passages that mention {question.split()[-1]}")
    for question in QUESTIONS:
        app.ask(index, question)


def ask_on_both_plans(app):
    app.ask(QUESTIONS[0], premium=False)
    app.ask(QUESTIONS[1], premium=True)


def ask_with_equal_settings_in_two_orders(app):
    app.ask({"plan": "team", "seats": 5}, QUESTIONS[0])
    app.ask({"seats": 5, "plan": "team"}, QUESTIONS[1])


def warm_then_ask(app):
    app.warm()
    app.ask(QUESTIONS[0])


def warm_twice(app):
    app.warm()
    app.warm()


def converse(app):
    for history in histories():
        app.ask(history)


def converse_under_one_id(app):
    # Only the remedy has a use for the id.
    label = {"conversation_id": "order-17"} if "conversation_id" in inspect.signature(app.ask).parameters else {}
    for history in histories():
        app.ask(history=history, **label)


def chat_for_six_turns(app):
    app.chat(QUESTIONS * 2)


def read_three_chapters(app):
    app.read([[f"Chapter {chapter}, page {page}." for page in range(30)] for chapter in range(3)])


def watch_until_the_feed_ends(app):
    with contextlib.suppress(StopIteration):
        app.watch(SimpleNamespace(read=iter(QUESTIONS).__next__))


def run_the_loop(app):
    app.run([user(QUESTIONS[0])])


def talk_past_the_remedys_first_cut(app):
    history = []
    for number in range(24):
        app.turn(history, f"What does section {number} say?")


def talk_then_summarise(app):
    agent = app.Agent()
    for question in QUESTIONS:
        # A history too short to cache would cost the summariser nothing.
        agent.turn(f"{question} Here is my receipt: {'one blue mug, ' * 150}")
    agent.summarise()


PROOFS = {
    # The latency outlasts a tick of the coarsest system clock.
    "clock-in-prefix": Proof(ask_each, "system-changed", latency=0.02),
    "random-in-prefix": Proof(ask_each, "system-changed"),
    "identity-in-prefix": Proof(ask_as_different_users, "system-changed"),
    "request-data-in-prefix": Proof(ask_with_retrieval, "system-changed"),
    "conditional-system-section": Proof(ask_on_both_plans, "system-changed"),
    "unsorted-json": Proof(ask_with_equal_settings_in_two_orders, "system-changed"),
    "unordered-iteration": Proof(ask_once, "system-changed", hash_seeds=(1, 2)),
    "breakpoint-on-placeholder": Proof(warm_then_ask, "messages-changed"),
    "breakpoint-on-varying-block": Proof(ask_each, "messages-changed"),
    "too-many-breakpoints": Proof(chat_for_six_turns, "rejected"),
    "ttl-order": Proof(converse, "rejected"),
    "uncacheable-block": Proof(ask_each, "rejected"),
    "invalid-cache-control": Proof(ask_each, "rejected"),
    "prefix-below-minimum": Proof(ask_each, "below-minimum"),
    "invalid-prewarm": Proof(warm_twice, "rejected"),
    "lookback-exceeded": Proof(read_three_chapters, "lookback"),
    "missing-breakpoint": Proof(lambda app: app.label(QUESTIONS), "no-breakpoint"),
    "ttl-mismatch": Proof(watch_until_the_feed_ends, "expired"),
    "dropped-breakpoint": Proof(ask_each, "no-breakpoint"),
    "varying-tools": Proof(run_the_loop, "tools-changed"),
    "history-rewritten": Proof(talk_past_the_remedys_first_cut, "messages-changed", remedy_misses=1),
    "setting-changes-mid-conversation": Proof(run_the_loop, "model-changed"),
    "fork-rebuilds-prefix": Proof(talk_then_summarise, "system-changed"),
    "cold-fan-out": Proof(lambda app: app.many(QUESTIONS * 2), "concurrent", latency=0.5),
    "volatile-cache-key": Proof(converse_under_one_id, "settings-changed"),
    "unsupported-escape-hatch": Proof(converse, "rejected"),
}
