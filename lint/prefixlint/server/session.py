"""When to check, and what the client has been told."""

import asyncio
import os
from functools import partial

from lsprotocol import types
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path
from pygls.workspace import PositionCodec

from prefixlint.server.diagnostics import diagnostics_by_uri
from prefixlint.server.snapshot import Document, Snapshot
from prefixlint.server.worker import Worker
from prefixlint.source.text import is_notebook
from prefixlint.workspace.paths import absolute

_Diagnostics = dict[str, list[types.Diagnostic]]


class Session:
    def __init__(self, server: LanguageServer) -> None:
        self.worker = Worker()
        self._server = server
        self._task: asyncio.Task[Snapshot | None] | None = None
        self._with_findings: set[str] = set()
        self._problems: set[str] = set()

    def check_soon(self, delay: float = 0) -> None:
        """Replace any check that is waiting. One that has begun runs on, but its result is dropped."""
        if self._task:
            self._task.cancel()
        self._task = asyncio.create_task(self._check(delay))

    async def snapshot(self) -> Snapshot | None:
        """Wait for a check of the documents as they are now."""
        while self._task and not self._task.done():
            await asyncio.wait([self._task])
        return self._task.result() if self._task else None

    async def _check(self, delay: float) -> Snapshot | None:
        await asyncio.sleep(delay)
        workspace, documents = self._server.workspace, self._documents()
        cwd = workspace.root_path or os.path.dirname(min(documents, default=os.sep))
        try:
            snapshot, diagnostics = await self.worker.run(partial(_checked, documents, cwd, workspace.position_codec))
        except Exception as error:  # the next edit may well check fine
            self._publish({}, {})
            self._show([f"internal error: {type(error).__name__}: {error}"])
            return None
        self._publish(diagnostics, {document.uri: document.version for document in documents.values()})
        self._show(snapshot.problems)
        return snapshot

    def _documents(self) -> dict[str, Document]:
        documents = {}
        for document in self._server.workspace.text_documents.values():
            path = to_fs_path(document.uri)
            # A buffer with no suffix would be read as Python, whatever it holds.
            if path and not is_notebook(path) and (os.path.splitext(path)[1] or document.language_id == "python"):
                documents[absolute(path, "")] = Document(document.uri, document.source, document.version)
        return documents

    def _publish(self, diagnostics: _Diagnostics, versions: dict[str, int | None]) -> None:
        for uri in sorted(self._with_findings | diagnostics.keys()):
            params = types.PublishDiagnosticsParams(uri, diagnostics.get(uri, []), versions.get(uri))
            self._server.text_document_publish_diagnostics(params)
        self._with_findings = {uri for uri, found in diagnostics.items() if found}

    def _show(self, problems: list[str]) -> None:
        """Say each problem once, not on every keystroke."""
        for problem in sorted(set(problems) - self._problems):
            self._server.window_show_message(types.ShowMessageParams(types.MessageType.Error, f"prefixlint: {problem}"))
        self._problems = set(problems)


def _checked(documents: dict[str, Document], cwd: str, codec: PositionCodec) -> tuple[Snapshot, _Diagnostics]:
    snapshot = Snapshot(documents, cwd, codec)
    return snapshot, diagnostics_by_uri(snapshot)
