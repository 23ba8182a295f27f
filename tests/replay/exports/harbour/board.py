"""Stands for a service that the application asks. No rule knows that its answer changes."""

_answers = ["eleven", "nine", "four", "twelve"]


def free_berths():
    return _answers.pop()
