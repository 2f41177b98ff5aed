"""A real Chromium, whose pages may neither log an error nor ask the network for anything."""

import shutil

import pytest

FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if path is None:
        pytest.skip("no chromium on PATH")
    api = pytest.importorskip("playwright.sync_api")
    with api.sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=path, args=FLAGS)
        yield launched
        launched.close()


@pytest.fixture
def visit(browser):
    context, faults = browser.new_context(offline=True), []
    context.on(
        "request",
        lambda sent: sent.url.startswith(("file:", "blob:", "data:")) or faults.append(sent.url),
    )
    context.on("console", lambda line: line.type != "error" or faults.append(line.text))
    context.on("weberror", lambda thrown: faults.append(thrown.error))
    context.on("dialog", lambda dialog: faults.append(dialog.message) or dialog.dismiss())

    def open_page(path, width=1400):
        page = context.new_page()
        page.set_viewport_size({"width": width, "height": 900})
        page.goto(path.as_uri())
        return page

    yield open_page
    context.close()
    assert not faults
