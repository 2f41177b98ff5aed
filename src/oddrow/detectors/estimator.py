"""Detectors are scikit-learn estimators, but a scan does not wait a second to import it.

They start on a small stand-in for its base classes. Those take its place as soon as a program names
a detector, makes one with scikit-learn loaded, or asks one for something that the stand-in lacks.
"""

import inspect
import sys
from copy import deepcopy
from dataclasses import dataclass
from functools import cache
from typing import Any, Self, TypeVar, dataclass_transform

from oddrow.support.docstrings import sharing_entries
from oddrow.support.stored import fitted

Cloned = TypeVar("Cloned", bound="Estimator")


@cache
def join_scikit_learn() -> None:
    from sklearn.base import BaseEstimator, OutlierMixin

    Estimator.__bases__ = (OutlierMixin, BaseEstimator)


def _from_scikit_learn(name: str) -> Any:
    def attribute(self: "Estimator") -> Any:
        join_scikit_learn()
        return getattr(super(Estimator, self), name)

    return property(attribute)


class _StandIn:
    def get_params(self, deep: bool = True) -> dict[str, Any]:
        names = sorted(inspect.signature(type(self).__init__).parameters.keys() - {"self"})
        if not deep:
            return {name: getattr(self, name) for name in names}
        join_scikit_learn()
        return self.get_params()

    def set_params(self, **params: Any) -> Self:
        if params.keys() <= self.get_params(deep=False).keys():
            vars(self).update(params)
            return self
        join_scikit_learn()
        return self.set_params(**params)

    __repr__ = _from_scikit_learn("__repr__")
    __sklearn_tags__ = _from_scikit_learn("__sklearn_tags__")
    _repr_mimebundle_ = _from_scikit_learn("_repr_mimebundle_")
    get_metadata_routing = _from_scikit_learn("get_metadata_routing")


@dataclass_transform(eq_default=False, field_specifiers=(fitted,))
class Estimator(_StandIn):
    """Annotated class attributes become constructor parameters, as in a dataclass."""

    def __init_subclass__(cls, **options: Any) -> None:
        if "__init__" not in vars(cls):
            dataclass(cls, eq=False, repr=False, match_args=False)
        super().__init_subclass__(**options)
        if cls.__module__.startswith("oddrow."):
            sharing_entries(*cls.__mro__[1 : cls.__mro__.index(Estimator)])(cls)
        _join_if_loaded()

    def __new__(cls, *_: Any, **__: Any) -> Self:
        _join_if_loaded()
        return super().__new__(cls)


def _join_if_loaded() -> None:
    if "sklearn" in sys.modules:
        join_scikit_learn()


def clone(estimator: Cloned) -> Cloned:
    """An unfitted estimator with the same parameters, as scikit-learn's `clone` gives."""
    params = {
        name: clone(value) if isinstance(value, Estimator) else deepcopy(value)
        for name, value in estimator.get_params(deep=False).items()
    }
    return type(estimator)(**params)
