import pytest
import pytest_lsp
from cli.scratch import COMMAND

from server.editing import APP, HELPER, Editor


@pytest_lsp.fixture(config=pytest_lsp.ClientServerConfig([*COMMAND, "server"]))
async def client(lsp_client: pytest_lsp.LanguageClient):
    yield
    await lsp_client.shutdown_session()


@pytest.fixture
def editor(client, tmp_path):
    root = tmp_path / "my café"
    root.mkdir()
    for name, text in {"prefixlint.toml": "", "helper.py": HELPER, "app.py": APP}.items():
        (root / name).write_text(text)
    return Editor(client, root)
