"""Time `replay` on 10,000 requests and on 100,000, as a ratio in one run, and measure its memory."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

SIZES = (10_000, 100_000)
MOST_MEGABYTES = 300
RULES = " ".join(f"Rule {number}: quote the tide table, and never promise a berth." for number in range(100))
APPLICATION = 'def system(load):\n    return f"You answer the radio. Boats waiting: {load}. {RULES}"\n'


def call(number, model):
    """Twenty conversations of five turns go on at a time. In every other one, the system prompt changes."""
    conversation, turn = number // 100 * 20 + number % 20, number // 20 % 5
    is_faulty = conversation % 2
    text = f"You answer the radio. Boats waiting: {number}. {RULES}" if is_faulty else f"{RULES} Keep a log."
    said = [f"Boat {conversation} says {index}." for index in range(2 * turn + 1)]
    messages = [{"role": ("user", "assistant")[index % 2], "content": words} for index, words in enumerate(said)]
    read = 0 if is_faulty or not number else 1408
    if model.startswith("claude"):
        system = [{"type": "text", "text": text, "cache_control": {"type": "ephemeral"}}]
        usage = {"input_tokens": 40, "cache_read_input_tokens": read, "cache_creation_input_tokens": 1408 - read}
        return {"model": model, "system": system, "messages": messages}, usage
    usage = {"prompt_tokens": 1448, "prompt_tokens_details": {"cached_tokens": read}}
    return {"model": model, "messages": [{"role": "system", "content": text}, *messages]}, usage


def own_line(number):
    request, usage = call(number, "claude-opus-5")
    return {"request": request, "time": 1_800_000_000 + number, "usage": usage}


def litellm_payload(number):
    request, usage = call(number, "gpt-4o")
    fields = {"id": str(number), "call_type": "completion", "startTime": 1_800_000_000 + number}
    return {**request, **fields, "metadata": {"usage_object": usage}}


LOGS = {"format-1": own_line, "litellm": litellm_payload}


def measure(folder, size):
    """Return the seconds of CPU, the megabytes and the lines of output."""
    command = [sys.executable, "-m", "prefixlint", "replay", f"{size}.jsonl"]
    process = subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True)
    out = process.stdout.read()
    usage = os.wait4(process.pid, 0)[2]
    assert f"1. system-changed: {size // 2 - 1:,} requests" in out and "source: app.py:2" in out, out
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return usage.ru_utime + usage.ru_stime, megabytes, len(out.splitlines())


def compare(folder, row):
    for size in SIZES:
        with open(folder / f"{size}.jsonl", "w") as log:
            log.writelines(json.dumps(row(number)) + "\n" for number in range(size))
    # The short log is run over and over beside the long one, so that both meet the same load on the machine.
    with ThreadPoolExecutor(1) as pool:
        long, short = pool.submit(measure, folder, SIZES[1]), [measure(folder, SIZES[0])]
        while not long.done():
            short.append(measure(folder, SIZES[0]))
    return [statistics.mean(figures) for figures in zip(*short, strict=True)], long.result()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=LOGS)
    only = parser.parse_args().only
    passed = True
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "pyproject.toml").touch()
        Path(scratch, "app.py").write_text(APPLICATION)
        for name in [only] if only else LOGS:
            runs = compare(Path(scratch), LOGS[name])
            for size, (seconds, megabytes, lines) in zip(SIZES, runs, strict=True):
                print(f"{name:9} {size:>7,} requests: {seconds:5.1f} s of CPU, {megabytes:.0f} MB, {lines:.0f} lines")
            ratio = runs[1][0] / runs[0][0]
            print(f"{name:9} ten times the requests take {ratio:.2f} times the CPU", flush=True)
            passed &= ratio <= 10 and runs[1][1] < MOST_MEGABYTES
    return not passed


if __name__ == "__main__":
    sys.exit(main())
