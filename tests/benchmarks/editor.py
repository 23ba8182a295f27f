"""Just enough of an editor to wait for the server's diagnostics."""

import json
import subprocess

from linters import PREFIXLINT


class Editor:
    def __init__(self, root, path):
        self._server = subprocess.Popen(
            [*PREFIXLINT, "server"], cwd=root, stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        self._uri, self._version = path.as_uri(), 1
        self._send("initialize", {"processId": None, "rootUri": root.as_uri(), "capabilities": {}}, id=1)
        self._receive()
        self._send("initialized", {})
        document = {"uri": self._uri, "languageId": "python", "version": 1, "text": path.read_text(encoding="utf-8")}
        self._send("textDocument/didOpen", {"textDocument": document})
        self._wait()

    def type(self, text):
        self._version += 1
        document = {"uri": self._uri, "version": self._version}
        self._send("textDocument/didChange", {"textDocument": document, "contentChanges": [{"text": text}]})
        self._wait()

    def close(self):
        self._server.kill()
        self._server.communicate()

    def _wait(self):
        params = {}
        while (params.get("uri"), params.get("version")) != (self._uri, self._version):
            params = self._receive().get("params", {})

    def _send(self, method, params, **fields):
        body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **fields}).encode()
        self._server.stdin.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
        self._server.stdin.flush()

    def _receive(self):
        headers = dict(line.split(b": ") for line in iter(self._server.stdout.readline, b"\r\n"))
        return json.loads(self._server.stdout.read(int(headers[b"Content-Length"])))
