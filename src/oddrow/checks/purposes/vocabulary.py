"""General words in a column's name. They only settle what its values leave open."""

import re
from functools import cache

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
