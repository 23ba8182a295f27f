"""A provider on loopback that records each request and answers "Noted."."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

SAID = {"role": "assistant", "content": "Noted."}
USAGE = {"prompt_tokens": 10, "completion_tokens": 2, "total_tokens": 12}


def reply_to(path, body, number):
    if "generateContent" in path:
        content = {"role": "model", "parts": [{"text": "Noted."}]}
        return "application/json", json.dumps({"candidates": [{"content": content, "finishReason": "STOP"}]})
    head = {"id": f"reply-{number}", "created": 1, "model": body["model"]}
    if not body.get("stream"):
        choice = {"index": 0, "message": SAID, "finish_reason": "stop"}
        return "application/json", json.dumps(
            {**head, "object": "chat.completion", "choices": [choice], "usage": USAGE}
        )
    choices = [{"index": 0, "delta": SAID}], [{"index": 0, "delta": {}, "finish_reason": "stop"}], []
    chunks = ({**head, "object": "chat.completion.chunk", "choices": choice, "usage": USAGE} for choice in choices)
    return "text/event-stream", "".join(f"data: {json.dumps(chunk)}\n\n" for chunk in chunks) + "data: [DONE]\n\n"


@contextmanager
def provider():
    """Yield its address, and the list that the requests' bodies are added to."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            requests.append(json.loads(self.rfile.read(int(self.headers["content-length"]))))
            kind, text = reply_to(self.path, requests[-1], len(requests))
            self.send_response(200)
            self.send_header("content-type", kind)
            self.end_headers()
            self.wfile.write(text.encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", requests
        server.shutdown()
