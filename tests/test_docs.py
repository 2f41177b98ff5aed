"""Every Python example in the manual runs, and its assertions hold."""

import re
from pathlib import Path

import pytest

from oddrow.detectors.registry import METHODS

ROOT = Path(__file__).parent.parent
PAGES = {
    path: path.read_text(encoding="utf-8")
    for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
}
EXAMPLE = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize(
    "page",
    [path for path, text in PAGES.items() if EXAMPLE.search(text)],
    ids=lambda path: path.name,
)
def test_examples(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(
        compile("\n".join(EXAMPLE.findall(PAGES[page])), page.name, "exec"), {"__name__": "example"}
    )


def test_links_lead_somewhere():
    for page, text in PAGES.items():
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", text):
            assert (page.parent / target).exists(), (page.name, target)


def test_every_method_is_in_the_guide_and_every_page_in_the_readme():
    guide = PAGES[ROOT / "docs" / "which-method.md"]
    assert [name for name in METHODS if f"`{name}`" not in guide] == []
    assert [
        page.name for page in list(PAGES)[1:] if page.name not in PAGES[ROOT / "README.md"]
    ] == []
