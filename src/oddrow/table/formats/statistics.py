"""SPSS, Stata and SAS files, as raw cells."""

import io
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from oddrow.support.extras import import_extra
from oddrow.table.formats.frames import raw_from_memory
from oddrow.table.model import RawTable, Source
from oddrow.table.options import ReadOptions
from oddrow.table.text import as_text

# A column is one of codes if this share of its cells have labels.
_LABELLED_SHARE = 0.9
_READERS = {
    "spss": ("an SPSS file", "read_sav"),
    "spss_portable": ("an SPSS file", "read_por"),
    "stata": ("a Stata file", "read_dta"),
    "sas": ("a SAS file", "read_sas7bdat"),
    "sas_transport": ("a SAS file", "read_xport"),
}


def read_statistics(content: bytes, source: Source, options: ReadOptions) -> RawTable:
    """Values that the file declares to be missing come as gaps."""
    title, reader = _READERS[source.format]
    library = import_extra("pyreadstat", "sources", f"{source.name} is {title}")
    given = {"encoding": options.encoding.replace("_", "-")} if options.encoding else {}
    columns, about = getattr(library, reader)(io.BytesIO(content), output_format="dict", **given)
    raw = raw_from_memory(columns)
    label_sets = about.value_labels
    if source.format == "sas" and source.path and (catalog := _catalog_beside(source.path)):
        label_sets = library.read_sas7bcat(str(catalog), output_format="dict")[1].value_labels
    types = about.readstat_variable_types
    labelled = [
        _with_labels(
            _as_entered(cells, types.get(name)),
            label_sets.get(about.variable_to_label.get(name), {}),
        )
        for name, cells in zip(columns, raw.cells, strict=True)
    ]
    return replace(raw, cells=pl.DataFrame(labelled), source=source)


def _as_entered(cells: pl.Series, stored: str | None) -> pl.Series:
    """Stata's usual type has single precision, in which 5.1 would show as 5.0999999."""
    return cells.cast(pl.Float32).cast(pl.String).cast(pl.Float64) if stored == "float" else cells


def _catalog_beside(file: Path) -> Path | None:
    """SAS keeps value labels in a file of their own."""
    names = file.with_suffix(".sas7bcat"), file.with_name("formats.sas7bcat")
    return next((each for each in names if each.is_file()), None)


def _with_labels(cells: pl.Series, labels: dict[Any, str]) -> pl.Series:
    """Codes become their labels, and a stray code stays as it is among them.

    A measurement with a label or two, such as 99 for "99 and over", keeps its numbers.
    """
    if not labels or not (cells.dtype.is_numeric() or cells.dtype == pl.String):
        return cells
    codes = cells.to_list()
    if sum(code in labels for code in codes) < _LABELLED_SHARE * cells.count():
        return cells
    named = [labels.get(code, text) for code, text in zip(codes, as_text(cells), strict=True)]
    return pl.Series(cells.name, named, pl.String)
