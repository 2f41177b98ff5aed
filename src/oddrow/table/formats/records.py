"""JSON and JSON Lines, as raw cells."""

import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from oddrow.errors import InputError
from oddrow.table import limits
from oddrow.table.formats.frames import from_records, raw_from_memory
from oddrow.table.model import RawTable, Source
from oddrow.table.names import list_names, unique_names


def read_json(content: bytes, source: Source, expected: Sequence[str] = ()) -> RawTable:
    """Read one JSON document in UTF-8."""
    document = limits.parse_json(content, source.name)
    if isinstance(document, dict) and _is_record(document, expected):
        if b"\n" in content.strip():
            return replace(
                from_records([document], source.name), source=replace(source, format="json")
            )
        return read_lines(content, source)
    return replace(_find_table(document, source.name), source=replace(source, format="json"))


def read_lines(content: bytes, source: Source, first_line: int = 1) -> RawTable:
    limits.check_json_depth(content, source.name)
    numbered = [
        (at, line) for at, line in enumerate(content.splitlines(), first_line) if line.strip()
    ]
    joined = b"[%s]" % b",\n".join(line for _, line in numbered)
    try:
        rows = json.loads(joined)
    except ValueError as error:
        line = numbered[min(getattr(error, "lineno", 1), len(numbered)) - 1][0]
        raise InputError(f"Line {line} of {source.name} is not valid JSON; repair it.") from None
    if len(rows) != len(numbered):
        raise InputError(f"{source.name} is not JSON Lines; put one record on each line.")
    lines = np.array([at for at, _ in numbered])
    return replace(
        _from_list(rows, source.name), lines=lines, source=replace(source, format="jsonl")
    )


def _is_record(document: dict[str, Any], expected: Sequence[str]) -> bool:
    values = document.values()
    if all(isinstance(value, list | dict) for value in values):
        return False
    return any(name in document for name in expected) or not _tables_in(document)


def _tables_in(document: dict[str, Any]) -> dict[str, list[Any]]:
    """Lists of rows inside a wrapper such as {"count": 2, "results": [...]}."""
    found = {}
    for key, value in document.items():
        if isinstance(value, list) and value and isinstance(value[0], dict | list):
            found[key] = value
        elif isinstance(value, dict):
            found |= {f"{key}.{inner}": rows for inner, rows in _tables_in(value).items()}
    return found


def _find_table(document: Any, name: str) -> RawTable:
    if isinstance(document, list):
        return _from_list(document, name)
    if isinstance(document.get("columns"), list) and isinstance(document.get("data"), list):
        return _from_list([[str(label) for label in document["columns"]], *document["data"]], name)
    values = list(document.values())
    if all(isinstance(value, list) for value in values) and len({*map(len, values)}) <= 1:
        if len(values) != 1 or not _tables_in(document):
            return raw_from_memory(document)
    elif all(isinstance(value, dict) for value in values) and not _has_one_table(document):
        # Keyed by column and then by row, or the other way round: there are more rows than columns.
        by_number = all(map(str.isdigit, values[0])) and not all(map(str.isdigit, document))
        if by_number or (len(values[0]) > len(values) and not all(map(str.isdigit, document))):
            rows = dict.fromkeys(key for column in values for key in column)
            limits.check_filled_in(len(rows), len(values), name)
            return raw_from_memory({n: [*map(cells.get, rows)] for n, cells in document.items()})
        return from_records([{"key": key, **row} for key, row in document.items()], name)
    tables = _tables_in(document)
    if not tables:
        keys = list_names(document)
        raise InputError(f"{name} holds no table under {keys}; give a list of records.")
    if len(tables) == 1 or "data" in tables:
        return _from_list(tables.get("data") or tables.popitem()[1], name)
    largest, second = sorted(tables.values(), key=len, reverse=True)[:2]
    if len(largest) < 4 * len(second):
        raise InputError(f"{name} holds the tables {list_names(tables)}; save one on its own.")
    return _from_list(largest, name)


def _has_one_table(document: dict[str, Any]) -> bool:
    return 1 <= len(_tables_in(document)) <= 2


def _from_list(rows: list[Any], name: str) -> RawTable:
    if any(isinstance(row, dict) for row in rows):
        if not all(row is None or isinstance(row, dict) for row in rows):
            raise InputError(f"{name} mixes records with other values; give only records.")
        return from_records([row or {} for row in rows], name)
    first = rows[0] if len(rows) > 1 and isinstance(rows[0], list) else []
    is_header = first and all(isinstance(cell, str) for cell in first) and first not in rows[1:]
    if is_header and all(isinstance(row, list) and len(row) == len(first) for row in rows):
        table = raw_from_memory(rows[1:])
        recurs = any(cell in row for row in rows[1:200] for cell in first)
        if len(first) == table.cells.width and not recurs:
            table.cells.columns = unique_names(first)
            return replace(table, named=True)
    return raw_from_memory(rows)
