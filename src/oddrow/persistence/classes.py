"""Which classes a model file can name, and which fields each of them stores.

There is no list to keep. A file starts from a public detector, and every other class is one that
an annotation names, or a subclass of it. A class is known by its name alone, so it can move.
"""

import inspect
from collections.abc import Iterator
from dataclasses import MISSING, dataclass, fields, is_dataclass
from functools import cache
from importlib import import_module
from typing import Any, get_type_hints

from oddrow.detectors.base import Detector
from oddrow.detectors.registry import DETECTOR_MODULES
from oddrow.support.stored import IS_OPTIONAL


@dataclass(frozen=True)
class Field:
    """A stored field: an argument of the constructor, or else an attribute that `fit` sets."""

    annotation: Any
    is_argument: bool
    has_default: bool
    is_optional: bool = False


def is_storable(kind: Any) -> bool:
    is_own = isinstance(kind, type) and kind.__module__.startswith("oddrow.")
    return is_own and (is_dataclass(kind) or hasattr(kind, "_fields"))


def detector_class(name: str) -> type:
    """Raises KeyError for anything but one of oddrow's own detectors."""
    found: type = getattr(import_module(f"oddrow.detectors.{DETECTOR_MODULES[name]}"), name)
    return found


def class_named(name: str, expected: type) -> type | None:
    """The class that a record stands for, where an annotation expects this one."""
    if issubclass(expected, Detector):
        found = detector_class(name) if name in DETECTOR_MODULES else None
        return found if found and issubclass(found, expected) else None
    return next((each for each in _family(expected) if each.__name__ == name), None)


def _family(kind: type) -> Iterator[type]:
    if is_storable(kind):
        yield kind
    subclasses: list[type] = kind.__subclasses__()
    for subclass in subclasses:
        yield from _family(subclass)


@cache
def stored_fields(kind: type, is_fitted: bool = True) -> dict[str, Field]:
    """A detector that is not fitted, such as one that another wraps, has only its parameters."""
    annotations, declared = get_type_hints(kind), {}
    for name, parameter in inspect.signature(kind).parameters.items():
        annotation = annotations.get(name, Any)
        # A user gives a detector's parameters, in any form that `fit` accepts.
        if hasattr(kind, "get_params") and annotation is not Detector:
            annotation = Any
        # The parameters that scikit-learn gives a subclass may change between its versions.
        is_inherited = name not in annotations
        has_default = parameter.default is not parameter.empty
        declared[name] = Field(annotation, True, has_default, is_optional=is_inherited)
    for each in fields(kind) if is_fitted and is_dataclass(kind) else ():
        if IS_OPTIONAL in each.metadata:
            has_default, is_optional = each.default is not MISSING, each.metadata[IS_OPTIONAL]
            declared[each.name] = Field(annotations[each.name], False, has_default, is_optional)
    return declared
