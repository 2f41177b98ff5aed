"""The parts of an .xlsx workbook, and the markup of a sheet's cells."""

import posixpath
import re
from collections.abc import Mapping
from typing import NamedTuple
from xml.etree import ElementTree

import polars as pl

from oddrow.table import limits

BOOK, BOOK_LINKS = "xl/workbook.xml", "xl/_rels/workbook.xml.rels"
SHEET_PART = re.compile(r"worksheets/[^/]+\.xml$")
# Some programs put their namespace's prefix before every element.
PREFIX = r"(?:\w+:)?"
# A formula and no value, as programs other than spreadsheets write it. Text may well be empty.
_UNCALCULATED = re.compile(
    rf'<{PREFIX}c\b(?![^>]*\bt="str")[^>]*?\br="([A-Z]+\d+)"[^>]*>\s*'
    rf"<{PREFIX}f\b[^>]*?(?:/>|>[^<]*</{PREFIX}f>)\s*"
    rf"(?:<{PREFIX}v\s*/>|<{PREFIX}v></{PREFIX}v>)?\s*</{PREFIX}c>".encode()
)


class Range(NamedTuple):
    """Rows and columns count from 0, and both ends belong to the range."""

    top: int
    left: int
    bottom: int
    right: int

    @classmethod
    def of(cls, reference: str) -> "Range":
        corners = reference.split(":")
        return cls(*cell_position(corners[0]), *cell_position(corners[-1]))

    def holds(self, row: int, column: int) -> bool:
        return self.top <= row <= self.bottom and self.left <= column <= self.right


def cell_position(reference: str) -> tuple[int, int]:
    """B7 is (6, 1)."""
    letters = reference.rstrip("0123456789")
    column = sum(26**power * (ord(letter) - 64) for power, letter in enumerate(reversed(letters)))
    return int(reference[len(letters) :]) - 1, column - 1


def sheet_path(parts: Mapping[str, bytes], name: str | None) -> str | None:
    if BOOK not in parts or BOOK_LINKS not in parts:
        return None
    links = {link.get("Id"): link for link in ElementTree.fromstring(parts[BOOK_LINKS])}
    for sheet in ElementTree.fromstring(parts[BOOK]).iterfind(".//{*}sheet"):
        link = next((value for key, value in sheet.items() if key.endswith("}id")), None)
        if sheet.get("name") == name and link in links:
            path = posixpath.join("/xl", links[link].get("Target", "")).lstrip("/")
            return path if path in parts else None
    return None


def uncalculated_cells(sheet: bytes) -> list[str]:
    has_formulas = re.search(rb"f(?<=[<:]f)[ >]", sheet)
    return [cell.decode() for cell in _UNCALCULATED.findall(sheet)] if has_formulas else []


def check_rectangle(sheet: bytes, name: str) -> None:
    """The reader allots memory for a sheet's whole rectangle, however few cells are filled."""
    places = pl.Series([sheet]).cast(pl.String).str.extract_all(r' r="[A-Z]+[0-9]+"[^>/]*>')[0]
    if places.is_empty():
        return
    letters = places.str.extract("([A-Z]+)").unique()
    width = 1 + max(cell_position(f"{column}1")[1] for column in letters)
    rows = places.str.extract("([0-9]+)").cast(pl.Int64).to_numpy()
    limits.check_filled_in(int(rows.max()), width, name)
