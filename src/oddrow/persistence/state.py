"""A detector's attributes as JSON and plain arrays, and back.

Objects go into a flat list in which each refers only to earlier ones, so there are no cycles and
what was shared stays shared. A value that JSON lacks is an object whose one key names its type.
"""

import math
from dataclasses import MISSING, fields, is_dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from oddrow.errors import InputError
from oddrow.persistence.classes import stored_class, stored_name

Array: TypeAlias = np.ndarray[Any, Any]
NUMBER_KINDS = "biuf"


class Flattener:
    """Collects `objects` and `arrays`. The object added last is the last of the list."""

    def __init__(self) -> None:
        self.objects: list[dict[str, Any]] = []
        self.arrays: list[Array] = []
        # Each value is held beside its reference, so that its id is not given to another.
        self._seen: dict[int, tuple[Any, dict[str, int]]] = {}

    def add(self, value: Any, where: str) -> Any:
        if isinstance(value, np.generic) and value.dtype.kind in NUMBER_KINDS:
            return {"scalar": [value.dtype.name, self.add(value.item(), where)]}
        if value is None or isinstance(value, bool | int | str):
            return value
        if isinstance(value, float):
            return value if math.isfinite(value) else {"float": str(value)}
        if isinstance(value, range):
            return {"range": [value.start, value.stop, value.step]}
        if type(value) in (list, tuple):
            items = [self.add(each, where) for each in value]
            return items if isinstance(value, list) else {"tuple": items}
        if isinstance(value, dict) and all(isinstance(key, str) for key in value):
            return {"dict": {key: self.add(each, where) for key, each in value.items()}}
        if isinstance(value, np.dtype | type) and value in (np.float32, np.float64):
            return {"dtype": np.dtype(value).name}
        if isinstance(value, np.random.RandomState | np.random.Generator):
            # Only fitting draws from it.
            return None
        if isinstance(value, np.ndarray) and value.dtype.kind not in NUMBER_KINDS:
            return {"labels": self.add(value.tolist(), where)}
        if id(value) not in self._seen:
            self._seen[id(value)] = value, self._store(value, where)
        return self._seen[id(value)][1]

    def _store(self, value: Any, where: str) -> dict[str, int]:
        if isinstance(value, np.ndarray):
            self.arrays.append(value)
            return {"array": len(self.arrays) - 1}
        name = stored_name(type(value))
        if name is None and callable(value):
            raise InputError(
                f"{where} is a function, and a model file holds no code; "
                "give it by name, such as 'manhattan', or pickle the detector yourself."
            )
        if name is None:
            raise InputError(
                f"{where} is a {type(value).__name__}, which a model file cannot hold; "
                "use oddrow's own detectors, or pickle this one yourself."
            )
        state = {key: self.add(each, f"{name}.{key}") for key, each in _state_of(value).items()}
        self.objects.append({"class": name, "state": state})
        return {"object": len(self.objects) - 1}


def _state_of(value: Any) -> dict[str, Any]:
    if hasattr(value, "_asdict"):
        return dict(value._asdict())
    return {
        key: each
        for key, each in vars(value).items()
        if not isinstance(getattr(type(value), key, None), cached_property)
    }


def rebuild(entries: list[dict[str, Any]], arrays: list[Array]) -> Any:
    """The last object of the list. No constructor runs: objects only receive attributes."""
    objects: list[Any] = []

    def read(stored: Any) -> Any:
        match stored:
            case list():
                return [read(each) for each in stored]
            case {"object": int(position)}:
                return objects[position]
            case {"array": int(position)}:
                return arrays[position]
            case {"tuple": list(items)}:
                return tuple(read(items))
            case {"dict": dict(items)}:
                return {key: read(each) for key, each in items.items()}
            case {"float": str(text)}:
                return float(text)
            case {"range": [int(start), int(stop), int(step)]}:
                return range(start, stop, step)
            case {"labels": list(labels)}:
                return np.array(read(labels), object)
            case {"scalar": [str(kind), number]} if np.dtype(kind).kind in NUMBER_KINDS:
                return np.dtype(kind).type(read(number))
            case {"dtype": "float32" | "float64" as kind}:
                return np.dtype(kind).type
            case dict():
                raise ValueError("a value of an unknown type")
        return stored

    for entry in entries:
        state = {key: read(each) for key, each in entry["state"].items()}
        objects.append(_instance(stored_class(entry["class"]), state))
    return objects[-1]


def _instance(kind: Any, state: dict[str, Any]) -> Any:
    if issubclass(kind, tuple):
        return kind(**state)
    for key in state:
        if key.startswith("__") or callable(getattr(kind, key, None)):
            raise ValueError(f"{key} is no attribute of {kind.__name__}")
    for each in fields(kind) if is_dataclass(kind) else ():
        if each.init and each.default is MISSING and each.name not in state:
            raise ValueError(f"{kind.__name__} lacks {each.name}")
    instance = object.__new__(kind)
    vars(instance).update(state)
    return instance
