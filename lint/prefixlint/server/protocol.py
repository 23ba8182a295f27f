"""The messages that the server answers."""

import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from lsprotocol import types
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path

from prefixlint.server.actions import actions
from prefixlint.server.lenses import SHOW_MAP, lenses, map_at
from prefixlint.server.session import Session
from prefixlint.version import __version__
from prefixlint.workspace.discovery import CACHE_FOLDER

_PAUSE_IN_TYPING = 0.15
_WATCHED = "**/*.{py,ipynb,toml,j2,jinja,jinja2,txt,md,prompt,yaml,yml,json}"

_Change = (
    types.DidOpenTextDocumentParams
    | types.DidSaveTextDocumentParams
    | types.DidCloseTextDocumentParams
    | types.DidChangeConfigurationParams
)


def serve() -> int:
    """Serve until the client leaves, and return the exit status that the protocol asks for."""
    with TemporaryDirectory(prefix="prefixlint-", ignore_cleanup_errors=True) as maps_folder:
        return _serve(maps_folder)


def _serve(maps_folder: str) -> int:
    # Whole texts only: to apply a partial change, pygls would split lines at U+2028, which clients do not.
    server = LanguageServer("prefixlint", __version__, text_document_sync_kind=types.TextDocumentSyncKind.Full)
    session = Session(server, maps_folder)
    status = 1

    @server.feature(types.INITIALIZED)
    def watch_files(params: types.InitializedParams) -> None:
        workspace = server.client_capabilities.workspace
        if workspace and workspace.did_change_watched_files and workspace.did_change_watched_files.dynamic_registration:
            options = types.DidChangeWatchedFilesRegistrationOptions([types.FileSystemWatcher(_WATCHED)])
            watch = types.Registration("files", types.WORKSPACE_DID_CHANGE_WATCHED_FILES, options)
            server.client_register_capability(types.RegistrationParams([watch]))

    # Not `object`: pygls hands the server itself to a first parameter whose type would admit it.
    @server.feature(types.TEXT_DOCUMENT_DID_OPEN)
    @server.feature(types.TEXT_DOCUMENT_DID_SAVE)
    @server.feature(types.TEXT_DOCUMENT_DID_CLOSE)
    @server.feature(types.WORKSPACE_DID_CHANGE_CONFIGURATION)
    def check_now(params: _Change) -> None:
        session.check_instead()

    @server.feature(types.TEXT_DOCUMENT_DID_CHANGE)
    def check_after_a_pause(params: types.DidChangeTextDocumentParams) -> None:
        session.check_instead(_PAUSE_IN_TYPING)

    @server.feature(types.WORKSPACE_DID_CHANGE_WATCHED_FILES)
    def check_after_files_change(params: types.DidChangeWatchedFilesParams) -> None:
        # A check writes to the cache, which must not start another.
        if any(f"/{CACHE_FOLDER}/" not in change.uri for change in params.changes):
            session.check_next(_PAUSE_IN_TYPING)

    @server.feature(types.TEXT_DOCUMENT_CODE_ACTION, types.CodeActionOptions([types.CodeActionKind.QuickFix]))
    async def offer_actions(params: types.CodeActionParams) -> list[types.CodeAction]:
        if params.context.only and types.CodeActionKind.QuickFix not in params.context.only:
            return []
        if not (snapshot := await session.snapshot()):
            return []
        workspace = server.client_capabilities.workspace
        versioned = bool(workspace and workspace.workspace_edit and workspace.workspace_edit.document_changes)
        job = partial(actions, snapshot, params.text_document.uri, params.range, versioned=versioned)
        return await session.in_thread(job)

    @server.feature(types.TEXT_DOCUMENT_CODE_LENS)
    async def offer_lenses(params: types.CodeLensParams) -> list[types.CodeLens]:
        session.start_drawing()
        snapshot = await session.snapshot()
        return lenses(snapshot, params.text_document.uri) if snapshot else []

    @server.command(SHOW_MAP)
    async def show_map(uri: str, line: int) -> None:
        session.start_drawing()
        snapshot = await session.snapshot()
        text = map_at(snapshot, uri, line) if snapshot else ""
        window = server.client_capabilities.window
        if text and window and window.show_document and window.show_document.support:
            # A file is the one kind of document that every editor can open.
            file = Path(maps_folder, f"{Path(to_fs_path(uri) or '').stem}-{line}.map.txt")
            file.write_text(text, encoding="utf-8")
            await server.window_show_document_async(types.ShowDocumentParams(file.as_uri(), take_focus=True))
        else:
            message = text or f"prefixlint: no request starts on line {line}"
            server.window_show_message(types.ShowMessageParams(types.MessageType.Info, message))

    @server.feature(types.SHUTDOWN)
    def note_shutdown(params: None) -> None:
        nonlocal status
        status = 0

    # pygls closes the stream that it writes to, and the command still flushes its own as it ends.
    with open(sys.stdout.fileno(), "wb", closefd=False) as output:
        server.start_io(stdout=output)
    return status
