import functools
import http.server
import json
import shutil
import threading

import pytest
from playwright.sync_api import sync_playwright

from book.layout import SITE


@pytest.fixture(scope="session")
def browser():
    found = next(
        filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
    )
    if found is None:
        pytest.skip("No Chromium on PATH.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=found, args=["--disable-quic"])


@pytest.fixture
def tab(browser):
    """A page that blocks, and records in `outside`, any request that leaves this computer."""
    page = browser.new_page(viewport={"width": 1300, "height": 900})
    page.outside = []

    def block(route):
        page.outside.append(route.request.url)
        route.abort()

    page.route(lambda url: not url.startswith("http://127.0.0.1"), block)
    yield page
    page.close()


@pytest.fixture(scope="session")
def site():
    assert SITE.is_dir(), "Render the book first: make book"
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=SITE)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture
def foreign_kernel(tmp_path, monkeypatch):
    """A user's own "python3", which cannot start, in each place that Jupyter looks first."""
    home = tmp_path / "jupyter"
    (home / "kernels" / "python3").mkdir(parents=True)
    spec = {"argv": [str(home / "absent")], "display_name": "Mine", "language": "python"}
    (home / "kernels" / "python3" / "kernel.json").write_text(json.dumps(spec))
    monkeypatch.setenv("JUPYTER_DATA_DIR", str(home))
    monkeypatch.setenv("JUPYTER_PATH", str(home))
    monkeypatch.setenv("JUPYTER_PREFER_ENV_PATH", "0")
