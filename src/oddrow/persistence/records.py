"""What a model file holds, as plain data, and its encoding as JSON and arrays.

Records go into a flat list in which each refers only to earlier ones, so there are no cycles and
what was shared stays shared. A value that JSON lacks is an object whose one key names its type.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

Array: TypeAlias = np.ndarray[Any, Any]
NUMBER_KINDS = "biuf"


@dataclass(frozen=True, eq=False)
class Record:
    """One object: the name of its class, and its fields.

    A field holds None, a number, a string, an array, a range, a record, or a tuple, list or dict
    of those.
    """

    name: str
    fields: dict[str, Any]

    def __getitem__(self, field: str) -> Any:
        return self.fields[field]

    def without(self, *names: str) -> "Record":
        return Record(self.name, {k: v for k, v in self.fields.items() if k not in names})

    def with_fields(self, **added: Any) -> "Record":
        return Record(self.name, self.fields | added)


def encode(root: Record) -> tuple[list[dict[str, Any]], list[Array]]:
    """The entries of `model.json`, of which the root is the last, and the arrays."""
    entries: list[dict[str, Any]] = []
    arrays: list[Array] = []
    references: dict[int, dict[str, int]] = {}

    def store(value: Record | Array) -> dict[str, int]:
        if isinstance(value, np.ndarray):
            arrays.append(value)
            return {"array": len(arrays) - 1}
        state = {name: write(each) for name, each in value.fields.items()}
        entries.append({"class": value.name, "state": state})
        return {"object": len(entries) - 1}

    def write(value: Any) -> Any:
        match value:
            case np.generic() if value.dtype.kind in NUMBER_KINDS:
                return {"scalar": [value.dtype.name, write(value.item())]}
            case None | int() | str():
                return value
            case float():
                return value if math.isfinite(value) else {"float": str(value)}
            case range():
                return {"range": [value.start, value.stop, value.step]}
            case list():
                return [write(each) for each in value]
            case tuple():
                return {"tuple": write(list(value))}
            case dict() if all(isinstance(key, str) for key in value):
                return {"dict": {key: write(each) for key, each in value.items()}}
            case dict():
                return {"pairs": [write(list(pair)) for pair in value.items()]}
            case np.dtype():
                return {"dtype": value.name}
            case np.ndarray() if value.dtype.kind not in NUMBER_KINDS:
                return {"labels": write(value.tolist())}
        if id(value) not in references:
            references[id(value)] = store(value)
        return references[id(value)]

    write(root)
    return entries, arrays


def decode(
    entries: list[dict[str, Any]], arrays: list[Array], migrate: Callable[[Record], Record]
) -> Record:
    """The last record. Each is migrated as it is read, and so after those in its fields."""
    records: list[Record] = []

    def read(stored: Any) -> Any:
        match stored:
            case list():
                return [read(each) for each in stored]
            case {"object": int(position)}:
                return records[position]
            case {"array": int(position)}:
                return arrays[position]
            case {"tuple": list(items)}:
                return tuple(read(items))
            case {"dict": dict(items)}:
                return {key: read(each) for key, each in items.items()}
            case {"pairs": list(pairs)}:
                return dict(read(pairs))
            case {"float": str(text)}:
                return float(text)
            case {"range": [int(start), int(stop), int(step)]}:
                return range(start, stop, step)
            case {"labels": list(labels)}:
                return np.array(read(labels), object)
            case {"scalar": [str(kind), number]} if np.dtype(kind).kind in NUMBER_KINDS:
                return np.dtype(kind).type(read(number))
            case {"dtype": "float32" | "float64" as kind}:
                return np.dtype(kind)
            case dict():
                raise ValueError("a value of an unknown type")
        return stored

    for entry in entries:
        fields = {name: read(each) for name, each in entry["state"].items()}
        records.append(migrate(Record(entry["class"], fields)))
    return records[-1]
