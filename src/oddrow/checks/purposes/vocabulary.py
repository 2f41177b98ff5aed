"""General words in a column's name. They only settle what its values leave open."""

import re
from functools import cache
from math import inf
from typing import NamedTuple

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[^\W\d_]+")
# As in "zip (5 digits)".
_REMARK = re.compile(r"[(\[][^()\[\]]*[)\]]\s*$")


@cache
def vocabulary(text: str) -> frozenset[str]:
    return frozenset(text.split())


# A name that ends in one of these holds labels, if its values are whole numbers.
LABELS = vocabulary(
    "id code key zip postcode fips phone telephone fax mobile sku isbn ean account vendor supplier "
    "customer client employee subject patient participant respondent student school firm company "
    "store site plot block batch lot county district tract state country region"
)
# These say so only after another word, as in "invoice_no": "number" alone is a count.
NUMBERINGS = vocabulary("no nr num number")
# Run together with another word, as in "MERCHZIP", only these are unmistakable.
LABEL_ENDINGS = ("zip", "code", "fips", "phone")
# So is "id", as in "studyid", but for the ordinary words that end in it.
ORDINARY_IDS = ("aid", "acid", "lid", "uid", "oid", "pid", "bid", "rid", "mid", "kid", "vid")
_RATES = vocabulary("discount disc rebate tax vat gst markup margin rate pct percent percentage")
CLOCKS = vocabulary("time clock hhmm")
ANGLES = vocabulary("heading bearing direction dir azimuth angle aspect longitude lon lng long")


def words(name: str) -> list[str]:
    """The words of `VendorNum`, `vendor_num` or `VENDOR.NUM`, in lower case."""
    return [word.lower() for word in _WORD.findall(name)]


def names_a_label(name: str) -> bool:
    *earlier, last = words(_REMARK.sub("", name)) or words(name) or [""]
    is_id = last.endswith("id") and not last.endswith(ORDINARY_IDS)
    return (
        is_id
        or last in LABELS
        or last.endswith(LABEL_ENDINGS)
        or bool(earlier and last in NUMBERINGS)
    )


_TEMPERATURES = vocabulary("temp temperature celsius fahrenheit")
_UNITS = (
    ("height length width depth cm inches inch", "inches and centimetres", 2.54),
    ("height length width depth altitude elevation ft feet", "feet and metres", 3.28084),
    ("height cm", "feet and centimetres", 30.48),
    ("height inches inch", "feet and inches", 12.0),
    ("weight mass kg lb lbs", "pounds and kilograms", 2.20462),
    ("distance km miles mph kph", "miles and kilometres", 1.609344),
    ("age months years", "months and years", 12.0),
    ("duration seconds minutes hours", "seconds, minutes and hours", 60.0),
)


def unit_factors(name: str, unit: str | None = None) -> dict[str, float]:
    """The conversions that a column's name, or the unit in its cells, speaks for."""
    said = {*words(name), *words(unit or "")}
    return {units: factor for signs, units, factor in _UNITS if said & vocabulary(signs)}


def unit_offsets(name: str) -> list[tuple[str, float, float]]:
    """The conversions with a shifted zero that a name speaks for, as (units, factor, offset)."""
    if _TEMPERATURES.isdisjoint(words(name)):
        return []
    return [("Fahrenheit and Celsius", *each) for each in ((1.8, 32.0), (1 / 1.8, -32 / 1.8))]


_ORDERED_WORDS = (
    ("min minimum low lower lowest lo lwr", "max maximum high higher highest hi upper upr"),
    ("min minimum low lowest", "mean average avg median open close"),
    ("mean average avg median open close", "max maximum high highest"),
    ("start begin first from entry enter", "end stop finish last to exit"),
    ("birth born", "death died"),
)


def names_an_order(lower: str, upper: str) -> bool:
    """Whether the names say that one column is at most the other, as in min_temp and max_temp."""
    below, above = set(words(lower)), set(words(upper))
    if above - below == {"total"} and above & below:
        return True
    return len(below ^ above) == 2 and any(
        below - above <= vocabulary(small) and above - below <= vocabulary(large)
        for small, large in _ORDERED_WORDS
    )


class Scale(NamedTuple):
    """The `rule` in words, and its ends. A value within the `leeway` past one is only odd.

    It is meant if nearly all values lie `within` two others, and the largest `reaches` a third.
    """

    rule: str
    low: float
    high: float
    within: tuple[float, float]
    reaches: float = -inf
    leeway: float = 0.0
    may_run_on: bool = False


# The ages of adults start well above zero, unlike those of firms and buildings.
_SCALES = (
    ("age", Scale("a person's age runs from 0 to 125", 0, 125, (14, 105))),
    ("month", Scale("months run from 1 to 12", -inf, 12, (1, 12), 12, leeway=1)),
    ("year yr", Scale("that is no year of our time", -inf, 2500, (1500, 2100))),
    ("latitude lat", Scale("latitudes run from -90 to 90", -90, 90, (-90, 90))),
    (
        "age children bedrooms rooms population area distance duration",
        Scale("that cannot be below zero", 0, inf, (0, inf)),
    ),
    (
        "percent percentage pct",
        Scale("this percentage stops at 100", -inf, 100, (0, 100), leeway=1, may_run_on=True),
    ),
)
_SIZES = vocabulary("price cost salary wage height weight area sqft")
_SIGNED = vocabulary(
    "amount amt profit profits loss margin earnings income balance net cash flow change growth "
    "return returns gain diff difference delta adjustment variance inflation"
)
# These make another quantity of the one that is named, or give it another unit or no ceiling.
_DERIVED = vocabulary(
    "change diff difference delta gap gain loss growth net log ln z std centered centred scaled "
    "error residual days weeks months per occupancy utilisation utilization capacity load budget "
    "target quota plan enrolment enrollment"
)
_UNIT_WORDS = vocabulary("in years yrs km m cm kg miles deg degrees built born")


def _quantity(name: str) -> str:
    """The word that says what is measured: "age" in `patient_age_years`, but none in `age_gap`."""
    said = [each for each in words(_REMARK.sub("", name)) if each not in _UNIT_WORDS]
    return said[-1] if said and _DERIVED.isdisjoint(words(name)) else ""


def named_scale(name: str, least: float, most: float) -> Scale | None:
    """For a column of which nearly all values lie from `least` to `most`."""
    quantity = _quantity(name)
    for signs, scale in _SCALES:
        is_meant = scale.within[0] <= least and scale.reaches <= most <= scale.within[1]
        if is_meant and quantity in vocabulary(signs):
            return scale
    return None


def names_a_size(name: str) -> bool:
    """Whether zero would be a strange value for it."""
    return _quantity(name) in _SIZES


def names_a_signed_amount(name: str) -> bool:
    """Whether it can truly be negative, however seldom: a refund, a loss, a fall."""
    return not _SIGNED.isdisjoint(words(name))


def names_a_rate(name: str) -> bool:
    """Whether it may be a share that is added to an amount, or taken off it."""
    return not _RATES.isdisjoint(words(name))
