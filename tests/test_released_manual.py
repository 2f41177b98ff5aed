"""The Python examples of the manual of version 0.1 still run, and their assertions hold."""

from pathlib import Path

import pytest

PAGES = sorted((Path(__file__).parent / "released_manual").glob("*.txt"))


@pytest.mark.parametrize("page", PAGES, ids=lambda path: path.stem)
def test_examples(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(compile(page.read_text(encoding="utf-8"), str(page), "exec"), {"__name__": "example"})
