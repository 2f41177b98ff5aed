"""One HTML file that holds all that it needs, and may load nothing else."""

import base64
import hashlib
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path, PurePath
from typing import Any, TypeAlias

import numpy as np
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from oddrow import __version__
from oddrow.report.figures.plots import Figure
from oddrow.support.files import PathLike, atomic_write
from oddrow.table.model import Table

ASSETS = Path(__file__).parent.with_name("assets")


class Marked(str):
    """A cell of a table that is to stand out."""


@dataclass(frozen=True)
class Grid:
    """A table. Its cells are shown as text."""

    headings: Sequence[str]
    rows: Sequence[Sequence[object]]


Block: TypeAlias = str | Grid | Figure


@dataclass(frozen=True)
class Section:
    """Paragraphs, tables and figures under a heading. Figures in a row stand side by side."""

    heading: str
    blocks: Sequence[Block]


def name_of(table: Table) -> str:
    """A page may be mailed, so it names a file without its folders."""
    return PurePath(table.source.name).name if table.source else "A table in memory"


def write_page(
    path: PathLike,
    title: str,
    lead: str,
    sections: Sequence[Section],
    inputs: Iterable[PathLike | None] = (),
) -> None:
    """Write a page of text, tables and figures. All text is escaped, except that inside figures."""
    figures = [block for each in sections for block in each.blocks if isinstance(block, dict)]
    page = render("page.html", ["page.js"], figures, title=title, lead=lead, sections=sections)
    with atomic_write(path, inputs) as stream:
        stream.write(page.encode(errors="replace"))


def render(template: str, scripts: Sequence[str], data: Any, **context: Any) -> str:
    """Fill a template. Its scripts find `data` in the element of that id, and no others may run."""
    own = "\n".join((ASSETS / name).read_text("utf-8") for name in ["draw.js", *scripts])
    # Plotly comes last, so that the page can be read while it loads.
    sources = [f'"use strict";\n{own}', _plotly_script()]
    return (
        _environment()
        .get_template(template)
        .render(
            context,
            data=Markup(_inside_script(data)),
            scripts=[Markup(source) for source in sources],
            hashes=[
                base64.b64encode(hashlib.sha256(s.encode()).digest()).decode() for s in sources
            ],
            version=__version__,
        )
    )


def fragment(template: str, **context: Any) -> str:
    """Fill a template that has no scripts."""
    return _environment().get_template(template).render(context)


def to_json(data: Any) -> str:
    return json.dumps(
        data, separators=(",", ":"), allow_nan=False, ensure_ascii=False, default=_from_numpy
    )


def size_in_page(data: Any) -> int:
    return len(_inside_script(data).encode(errors="replace"))


def _inside_script(data: Any) -> str:
    return to_json(data).replace("<", "\\u003c")


def _from_numpy(value: np.generic | np.ndarray[Any, Any]) -> Any:
    return value.tolist()


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(ASSETS),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.tests["marked"] = lambda cell: isinstance(cell, Marked)
    return environment


def _plotly_script() -> str:
    package = find_spec("plotly")
    assert package is not None and package.origin is not None
    return (Path(package.origin).parent / "package_data" / "plotly.min.js").read_text("utf-8")
