"""A provider on loopback. Its cache shares no code with replay's: a system prompt is read if it was sent before."""

import json
import threading
from datetime import datetime, timezone
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import unquote

REPLY = "Stand by."


class Provider(HTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.invocations = []
        """What Bedrock's invocation log would hold."""
        self.runs = {}
        """What LangSmith's client posted."""
        self._seen = set()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def answer(self, path, body):
        if path.startswith("/runs"):
            self.runs.setdefault(body["id"], {}).update(
                {key: value for key, value in body.items() if value is not None}
            )
            return {}
        system = json.dumps(body.get("system") or body["messages"][0])
        size, rest = len(system) // 4, 40 + 10 * len(body["messages"])
        read, written = (size, 0) if system in self._seen else (0, size)
        self._seen.add(system)
        if path.endswith("/converse"):
            return self._converse(unquote(path.split("/")[2]), body, read, written, rest)
        if path.endswith("/chat/completions"):
            usage = {"prompt_tokens": size + rest, "completion_tokens": 3, "total_tokens": size + rest + 3}
            usage["prompt_tokens_details"] = {"cached_tokens": read // 128 * 128}
            choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": REPLY}}
            reply = {"id": "chatcmpl-1", "object": "chat.completion", "created": 0, "choices": [choice]}
        else:
            usage = {"cache_read_input_tokens": read, "cache_creation_input_tokens": written}
            usage |= {"input_tokens": rest, "output_tokens": 3}
            usage["cache_creation"] = {"ephemeral_5m_input_tokens": written, "ephemeral_1h_input_tokens": 0}
            reply = {"id": "msg_1", "type": "message", "role": "assistant", "stop_reason": "end_turn"}
            reply["content"] = [{"type": "text", "text": REPLY}]
        return {**reply, "model": body["model"], "usage": usage}

    def _converse(self, model, body, read, written, rest):
        usage = {"inputTokens": rest, "outputTokens": 3, "totalTokens": read + written + rest + 3}
        usage |= {"cacheReadInputTokens": read, "cacheWriteInputTokens": written}
        message = {"role": "assistant", "content": [{"text": REPLY}]}
        reply = {"output": {"message": message}, "stopReason": "end_turn", "usage": usage, "metrics": {"latencyMs": 1}}
        counts = {"inputTokenCount": rest, "cacheReadInputTokenCount": read, "cacheWriteInputTokenCount": written}
        self.invocations.append(
            {
                "schemaType": "ModelInvocationLog",
                "schemaVersion": "1.0",
                "timestamp": datetime.now(timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ"),
                "operation": "Converse",
                "modelId": model,
                "input": {"inputContentType": "application/json", "inputBodyJson": body, **counts},
                "output": {"outputContentType": "application/json", "outputBodyJson": reply, "outputTokenCount": 3},
            }
        )
        return reply


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self._send(self.server.answer(self.path.partition("?")[0], body))

    do_PATCH = do_POST

    def do_GET(self):
        self._send({})

    def _send(self, reply):
        data = json.dumps(reply).encode()
        self.send_response(200)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass
