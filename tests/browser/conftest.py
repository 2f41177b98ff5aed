"""A real Chromium, whose pages may neither log an error nor ask the network for anything."""

import shutil

import pytest
from reviewing import download, planted_scan

import oddrow

FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
# Loading Plotly would take most of the time of a test that looks at no picture.
NO_PLOTLY = "Plotly = { react: (plot) => (plot.on = plot.removeAllListeners = () => {}) };"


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
    """Opens a page in a new browser profile, or in that of the page given as `beside`."""
    contexts, faults = [], []

    def new_context(options):
        context = browser.new_context(offline=True, timezone_id="America/Los_Angeles", **options)
        local = ("file:", "blob:", "data:")
        context.on("request", lambda sent: sent.url.startswith(local) or faults.append(sent.url))
        context.on("console", lambda line: line.type != "error" or faults.append(line.text))
        context.on("weberror", lambda thrown: faults.append(thrown.error))
        context.on("dialog", lambda dialog: faults.append(dialog.message) or dialog.dismiss())
        contexts.append(context)
        return context

    def open_page(path, width=1280, height=720, beside=None, **options):
        page = (beside.context if beside else new_context(options)).new_page()
        page.set_viewport_size({"width": width, "height": height})
        page.goto(path.as_uri())
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not faults


@pytest.fixture(scope="session")
def planted(tmp_path_factory):
    """The folder of people.csv and its reports, and the scan. Only pictured.html draws."""
    folder = tmp_path_factory.mktemp("planted")
    scan = planted_scan(folder)
    scan.to_html(folder / "pictured.html")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("oddrow.report.pages.page._plotly_script", lambda: NO_PLOTLY)
        scan.to_html(folder / "report.html")
    return folder, scan


@pytest.fixture
def page(planted, visit):
    return visit(planted[0] / "report.html")


@pytest.fixture
def downloaded(tmp_path):
    """What a page's download holds: by row, the action, the cells and the note."""

    def read(page):
        made = oddrow.Decisions.load(download(page, tmp_path / "made.json"))
        return {each.row: (each.action, each.cells, each.note) for each in made}

    return read
