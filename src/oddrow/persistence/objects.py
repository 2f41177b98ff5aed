"""From a detector to records, and from records to a detector that is safe to use."""

from collections.abc import Mapping, Sequence
from numbers import Integral, Real
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

import numpy as np

from oddrow.errors import InputError
from oddrow.persistence.classes import class_named, detector_class, is_storable, stored_fields
from oddrow.persistence.records import NUMBER_KINDS, Array, Record

# Every fitted detector has this attribute.
FITTED_SIGN = "offset_"
_SCALARS: dict[Any, Any] = {
    NoneType: NoneType,
    bool: bool | np.bool_,
    float: Real,
    str: str,
    range: range,
}


def to_record(detector: Any) -> Record:
    # Each value is held beside its record, so that its id is not given to another.
    seen: dict[int, tuple[Any, Record]] = {}

    def plain(value: Any, where: str) -> Any:
        if isinstance(value, np.random.RandomState | np.random.Generator):
            # Only fitting draws from it.
            return None
        if type(value) in (list, tuple):
            return type(value)(plain(each, where) for each in value)
        if isinstance(value, Mapping):
            return {plain(key, where): plain(each, where) for key, each in value.items()}
        if isinstance(value, np.ndarray) and value.dtype.kind not in NUMBER_KINDS:
            return np.array(plain(value.tolist(), where), object)
        if isinstance(value, np.ndarray | np.number | np.bool_ | np.dtype):
            return value
        if isinstance(value, int | float | str | range | None):
            return value
        if id(value) not in seen:
            fields = _fields_of(value, where).items()
            name = type(value).__name__
            seen[id(value)] = value, Record(name, {k: plain(v, f"{name}.{k}") for k, v in fields})
        return seen[id(value)][1]

    record: Record = plain(detector, "The detector")
    return record


def _fields_of(value: Any, where: str) -> dict[str, Any]:
    kind: type = type(value)
    if callable(value):
        raise InputError(
            f"{where} is a function, and a model file holds no code; "
            "give it by name, such as 'manhattan', or pickle the detector yourself."
        )
    if not is_storable(kind):
        raise InputError(
            f"{where} is a {kind.__name__}, which a model file cannot hold; "
            "use oddrow's own detectors, or pickle this one yourself."
        )
    declared = stored_fields(kind, hasattr(value, FITTED_SIGN))
    for name in getattr(value, "__dict__", ()):
        if name.endswith("_") and name not in declared and not hasattr(kind, name):
            raise ValueError(f"{kind.__name__} does not declare {name} as fitted()")
    return {name: getattr(value, name) for name in declared if hasattr(value, name)}


class _WrongType(ValueError):
    """A value that another member of a union may yet accept."""


class Builder:
    """Makes objects of records, holding each field to its class's declaration.

    With `fills_defaults`, which is for a file of an earlier version, a field that has a default
    may be absent. A field that is not declared is always refused.
    """

    def __init__(self, fills_defaults: bool = False) -> None:
        self._fills_defaults = fills_defaults
        self._built: dict[tuple[Record, type, int], Any] = {}

    def detector(self, record: Record) -> Any:
        if FITTED_SIGN not in record.fields:
            raise ValueError("it holds no fitted detector")
        return self._object(record, detector_class(record.name), 0)

    def _object(self, record: Record, kind: type, width: int) -> Any:
        """`width` is the number of columns of the detector that holds the record."""
        if (key := (record, kind, width)) in self._built:
            return self._built[key]
        is_blank = hasattr(kind, "get_params") and FITTED_SIGN not in record.fields
        declared = stored_fields(kind, not is_blank)
        for name in record.fields.keys() - declared.keys():
            raise ValueError(f"{name} is no field of {record.name}")
        for name in declared.keys() - record.fields.keys():
            field = declared[name]
            if not (field.is_optional or (field.has_default and self._fills_defaults)):
                raise ValueError(f"{record.name} lacks {name}")
        if "schema_" in record.fields:
            width = len(record["schema_"]["columns"])
        values = {}
        for name, value in record.fields.items():
            try:
                values[name] = self._typed(value, declared[name].annotation, width)
            except _WrongType:
                raise ValueError(f"{record.name}.{name} is not of its declared type") from None
        built = kind(**{k: v for k, v in values.items() if declared[k].is_argument})
        for name, value in values.items():
            if not declared[name].is_argument:
                setattr(built, name, value)
        if not is_blank and hasattr(built, "_validate_stored"):
            try:
                built._validate_stored(width)
            except ValueError as error:
                raise ValueError(f"in {record.name}, {error}") from None
        return self._built.setdefault(key, built)

    def _typed(self, value: Any, annotation: Any, width: int) -> Any:
        # From NumPy 2.5 on, NDArray is an alias that has to be looked through.
        origin, arguments = get_origin(annotation) or annotation, get_args(annotation)
        origin = get_origin(getattr(origin, "__value__", None)) or origin
        if origin in (Any, object):
            return _without_records(value)
        if origin in (Union, UnionType):
            for member in arguments:
                try:
                    return self._typed(value, member, width)
                except _WrongType:
                    continue
        elif origin is Literal:
            if isinstance(value, str | int | None) and value in arguments:
                return value
        elif isinstance(value, Record):
            if isinstance(origin, type) and (kind := class_named(value.name, origin)):
                return self._object(value, kind, width)
        elif origin is np.ndarray and isinstance(value, np.ndarray):
            return _typed_array(value, arguments[-1] if arguments else Any)
        elif origin in (tuple, list, Sequence) and isinstance(value, tuple | list):
            is_fixed = origin is tuple and ... not in arguments
            members = arguments if is_fixed else arguments[:1] * len(value)
            if len(members) == len(value):
                items = (self._typed(*pair, width) for pair in zip(value, members, strict=True))
                return (type(value) if origin is Sequence else origin)(items)
        elif origin in (dict, Mapping) and isinstance(value, dict):
            keys, entries = (
                [self._typed(each, member, width) for each in side]
                for side, member in zip((value, value.values()), arguments, strict=True)
            )
            return dict(zip(keys, entries, strict=True))
        elif origin is int and isinstance(value, Integral):
            # A narrow NumPy integer could wrap around where it sizes an array.
            return int(value)
        elif origin in _SCALARS and isinstance(value, _SCALARS[origin]):
            return value
        raise _WrongType


def _typed_array(array: Array, dtype: Any) -> Array:
    wanted = (get_args(dtype) or (dtype,))[0]
    if wanted is Any or np.issubdtype(array.dtype, wanted):
        return array
    is_text = wanted is np.str_ and all(isinstance(each, str) for each in array.flat)
    if is_text or not array.size or np.can_cast(array.dtype, wanted):
        return array.astype(wanted)
    raise _WrongType


def _without_records(value: Any) -> Any:
    if isinstance(value, Record):
        raise _WrongType
    if isinstance(value, dict | tuple | list):
        for each in value.items() if isinstance(value, dict) else value:
            _without_records(each)
    return value
