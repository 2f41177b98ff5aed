"""How a class says what a model file holds of it, and how it checks what was read back.

A dataclass or a named tuple stores its fields, which are held to their annotations. A detector
stores its parameters and the attributes that it declares as `fitted()`. Whatever can be worked out
from those is a `cached_property`, and is not stored. A field that is added later needs a default
or a migration, and one that is renamed or removed needs a migration.

Compiled code checks no bounds. So a class whose arrays reach a kernel defines

    def _validate_stored(self, width: int) -> None:

and uses `require`, `require_shape` and `require_indices` there. It is called on saving and on
loading, after the hooks of its own fields. `width` is the number of columns in the schema of the
detector that holds the object.
"""

from dataclasses import MISSING, field
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

IS_OPTIONAL = "is an optional fitted attribute"


def fitted(*, default: Any = MISSING, optional: bool = False, init: Literal[False] = False) -> Any:
    """Declare an attribute that `fit` sets. An `optional` one is absent after some fits."""
    return field(default=default, init=init, metadata={IS_OPTIONAL: optional})


def require(holds: Any, what: str = "its parts do not fit together") -> None:
    """Raise ValueError unless `holds` is true throughout."""
    if not np.all(holds):
        raise ValueError(what)


def require_shape(shape: tuple[int | None, ...], *arrays: ArrayLike) -> None:
    """None stands for any length."""
    for found in map(np.shape, arrays):
        if len(found) != len(shape) or any(
            wanted not in (None, length) for wanted, length in zip(shape, found, strict=True)
        ):
            raise ValueError(f"an array has the shape {found} in place of {shape}")


def require_indices(indices: ArrayLike, stop: int, start: int = 0) -> None:
    """One index or an array of them, from `start` up to but not including `stop`."""
    given = np.asarray(indices)
    if given.size and not start <= given.min() <= given.max() < stop:
        raise ValueError(f"an index lies outside {start} to {stop - 1}")
