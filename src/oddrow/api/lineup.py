"""One plan for each of several methods that are to run on the same table."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeAlias

from oddrow.detectors.base import Detector
from oddrow.detectors.registry import method_of
from oddrow.errors import InputError
from oddrow.scans.plan import Plan, nearest_keyword

Methods: TypeAlias = str | Detector | Sequence[str | Detector]


def plans_for(methods: Methods, plan: Plan) -> dict[str, Plan]:
    """Each method gets the parameters that it takes. A text may hold several names, with commas.

    A plan is keyed by its method's name, or by the detector's settings if the method is repeated.
    """
    asked: list[str | Detector] = []
    for each in [methods] if isinstance(methods, str | Detector) else methods:
        asked += [name.strip() for name in each.split(",")] if isinstance(each, str) else [each]
    if not asked:
        raise InputError("No method is given; name at least one.")
    detectors = {each: Plan(each).detector() for each in asked}
    plans: dict[str, Plan] = {}
    for each, detector in detectors.items():
        known = detector.get_params(deep=False)
        params = {name: value for name, value in plan.params.items() if name in known}
        name = method_of(detector).name
        if sum(method_of(other).name == name for other in detectors.values()) > 1:
            name = " ".join(repr(detector).split())
        plans[name] = replace(plan, method=each, params=params)
    for unknown in set(plan.params).difference(*(each.params for each in plans.values())):
        taken = [name for each in detectors.values() for name in each.get_params(deep=False)]
        remedy = nearest_keyword(unknown, taken) or "leave it out."
        raise InputError(f"There is no parameter {unknown!r} in {', '.join(plans)}; {remedy}")
    return plans
