"""Run applications under a real exporter, against a provider on loopback.

    export.py FORMAT FOLDER...

Each folder is a copy of `harbour`, and gets the file `export`. `--samples FORMAT...` renews those in `samples/`.
"""

import contextlib
import gzip
import importlib
import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from provider import Provider

HERE = Path(__file__).parent
KEY = "sk-never-to-be-printed"
FAULT = "Berths free right now: {board.free_berths()}."
QUIET = {
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True",
    "AWS_EC2_METADATA_DISABLED": "true",
    "LANGSMITH_TRACING": "true",
    "LANGCHAIN_REVISION_ID": "none",
    "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT": "SPAN_ONLY",
    "OTEL_SEMCONV_STABILITY_OPT_IN": "gen_ai_latest_experimental",
    "NO_PROXY": "127.0.0.1",
}


def application(folder, *, mended):
    shutil.copytree(HERE / "harbour", folder, ignore=shutil.ignore_patterns("__pycache__"))
    (folder / "pyproject.toml").touch()
    if mended:
        prompts = folder / "prompts.py"
        prompts.write_text(prompts.read_text().replace(FAULT, "Ask for the number of free berths."))
    return folder


def claude(url):
    import anthropic

    return anthropic.Anthropic(base_url=url, api_key=KEY)


@contextlib.contextmanager
def instrumented(instrumentor, out):
    from opentelemetry.exporter.otlp.json.file.trace_exporter import FileSpanExporter
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import SimpleSpanProcessor

    tracing = TracerProvider()
    tracing.add_span_processor(SimpleSpanProcessor(FileSpanExporter(out)))
    instrumentor.instrument(tracer_provider=tracing)
    with tracing.get_tracer("harbour").start_as_current_span("radio watch"):
        yield
    instrumentor.uninstrument()
    tracing.shutdown()


def opentelemetry(radio, provider, out):
    from opentelemetry.instrumentation.genai.anthropic import AnthropicInstrumentor

    with instrumented(AnthropicInstrumentor(), out):
        radio.with_anthropic(claude(provider.url))


def openinference(radio, provider, out):
    from openinference.instrumentation.anthropic import AnthropicInstrumentor

    with instrumented(AnthropicInstrumentor(), out):
        radio.with_anthropic(claude(provider.url))


def langfuse(radio, provider, out):
    """The SDK's spans. A server would turn them into observations."""
    from langfuse import Langfuse
    from langfuse.openai import OpenAI
    from opentelemetry.exporter.otlp.json.file.trace_exporter import FileSpanExporter
    from opentelemetry.sdk.trace import TracerProvider

    keys = {"public_key": f"pk-{provider.server_port}", "secret_key": KEY, "base_url": provider.url}
    tracing = Langfuse(**keys, tracer_provider=TracerProvider(), span_exporter=FileSpanExporter(out))
    client = OpenAI(base_url=provider.url, api_key=KEY)
    create = client.chat.completions.create
    client.chat.completions.create = lambda **request: create(**request, langfuse_public_key=keys["public_key"])
    radio.with_openai(client)
    tracing.flush()


def langsmith(radio, provider, out):
    """The runs that the client posts, which are what a server gives back."""
    from langsmith import Client
    from langsmith.wrappers import wrap_anthropic

    tracing = Client(api_url=provider.url, api_key=KEY, auto_batch_tracing=False, omit_traced_runtime_info=True)
    radio.with_anthropic(wrap_anthropic(claude(provider.url), tracing_extra={"client": tracing}))
    # Newest first, as `list_runs` gives them.
    out.write_text("".join(json.dumps(run) + "\n" for run in reversed(provider.runs.values())))


def litellm(radio, provider, out):
    import litellm

    payloads = []
    litellm.telemetry = False
    litellm.success_callback = [lambda call, *_: payloads.append(call["standard_logging_object"])]
    radio.with_litellm(lambda **request: litellm.completion(**request, api_base=provider.url, api_key=KEY))
    wait_for(lambda: len(payloads) == 3)
    out.write_text("".join(json.dumps(payload, default=str) + "\n" for payload in payloads))


def bedrock(radio, provider, out):
    """Only AWS writes this log, so the provider wraps boto3's real bodies in its published schema."""
    import boto3

    keys = {"aws_access_key_id": "unused", "aws_secret_access_key": KEY}
    radio.with_bedrock(boto3.client("bedrock-runtime", "eu-west-1", endpoint_url=provider.url, **keys))
    out.write_bytes(gzip.compress("".join(json.dumps(row) + "\n" for row in provider.invocations).encode()))


def vcr(radio, provider, out):
    import vcr

    with vcr.use_cassette(str(out), record_mode="all"):
        radio.with_anthropic(claude(provider.url))


def har(radio, provider, out):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    options = ["--mode", f"reverse:{provider.url}", "--listen-host", "127.0.0.1", "--listen-port", str(port)]
    with tempfile.TemporaryDirectory() as settings:
        command = ["mitmdump", "-q", *options, "--set", f"hardump={out}", "--set", f"confdir={settings}"]
        with subprocess.Popen(command) as proxy:
            try:
                wait_for(lambda: is_listening(port))
                radio.with_anthropic(claude(f"http://127.0.0.1:{port}"))
            finally:
                proxy.terminate()


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


EXPORTERS = {
    exporter.__name__: exporter
    for exporter in (opentelemetry, openinference, langfuse, langsmith, litellm, bedrock, vcr, har)
}


def export(name, folder):
    for module in ("board", "prompts", "radio"):
        sys.modules.pop(module, None)
    sys.path.insert(0, str(folder))
    with Provider() as provider:
        EXPORTERS[name](importlib.import_module("radio"), provider, Path(folder, "export").resolve())
        provider.shutdown()


def renew_samples(name):
    for state in ("faulty", "mended"):
        with tempfile.TemporaryDirectory() as scratch:
            export(name, folder := application(Path(scratch, "harbour"), mended=state == "mended"))
            (HERE / "samples" / f"{name}-{state}.gz").write_bytes(
                gzip.compress((folder / "export").read_bytes(), mtime=0)
            )


if __name__ == "__main__":
    os.environ.update(QUIET)
    for argument in sys.argv[2:]:
        if sys.argv[1] == "--samples":
            renew_samples(argument)
        else:
            export(sys.argv[1], argument)
