"""Find missing-value codes from the shape of a column: code-like, repeated and cut off."""

import re
from collections import Counter
from collections.abc import Mapping

import numpy as np

from oddrow.support.arrays import Floats, Ints

_NINES = re.compile(r"9{2,}(?:\.9+)?")
_SURVEY_CODES = re.compile(r"9+[678]|7{3,}|8{3,}")
_ROUND = re.compile(r"[1-9]0{2,}")
_INTEGER_LIMITS = frozenset(2.0**bits - less for bits in (15, 31) for less in (0, 1)) | {
    2.0**16 - 1,
    2.0**32 - 1,
}
_FILL_VALUES = (1e20, 1e30, 9.96921e36, 3.4028235e38)
_DATE_CODES = np.array(
    [
        *("0001-01-01", "1753-01-01", "1899-12-30", "1899-12-31", "1900-01-01", "1970-01-01"),
        *("2099-12-31", "2999-12-31", "9999-01-01", "9999-12-31"),
    ],
    dtype="datetime64[D]",
).astype(np.float64)
# A small number that is read as a date falls within a month of the day from which dates count.
_EPOCHS = np.array(["1899-12-30", "1970-01-01"], dtype="datetime64[D]").astype(np.float64)
_EPOCH_DAYS = 33
_LOGARITHM = re.compile(r"(?i)^(?:log|ln)|[\W_](?:log|ln)\d*(?:[\W_]|$)")
# Any of these can truly be nothing: a shop is shut, a paper is left blank.
_TALLY = re.compile(
    r"(?i)(?<![a-z])(?:sales|sold|revenue|takings|qty|quantity|count|output|production|stock|hours"
    r"|footfall|traffic|attendance|score|mark|amount|balance|deposit|fee|tax|bonus|paid)(?![a-z])"
)
# As "calls" or "visitors", but not "mass", "radius", "triceps", or a unit such as "lbs".
_PLURAL = re.compile(r"(?i)[a-z]{3}(?<![siu])(?<!cep)(?<!gram)(?<!pound)(?<!inche)s$")
_ENDS = 5
_MOST_STRAYS = 3


def is_rare(count: int, rows: int) -> bool:
    """Whether so few rows hold a code that they are worth flagging one by one."""
    return count <= max(3, 0.001 * rows)


def find_codes(name: str, distinct: Floats, counts: Ints) -> list[float]:
    """The codes among a column's sorted distinct values, given how many rows hold each."""
    if len(distinct) < 3:
        return []
    ends = {*range(len(distinct))[:_ENDS], *range(len(distinct))[-_ENDS:]}
    suspects = [i for i in sorted(ends) if _looks_like_code(float(distinct[i]), int(counts[i]))]
    if suspects and 2 * np.count_nonzero(distinct % 100 == 0) > len(distinct):
        # Among round numbers, -200 is one more.
        suspects = [i for i in suspects if distinct[i] % 100]
    is_code = np.zeros(len(distinct), dtype=bool)
    is_code[suspects] = True
    # A suspect that proves ordinary joins the rest, against which the others are judged again.
    while is_code.any():
        rest, rest_counts = distinct[~is_code], counts[~is_code]
        cleared = [
            i
            for i in np.flatnonzero(is_code)
            if not _is_cut_off(float(distinct[i]), int(counts[i]), rest, rest_counts)
        ]
        if not cleared:
            break
        is_code[min(cleared, key=lambda i: abs(distinct[i]))] = False
    codes = [float(code) for code in distinct[is_code]]
    rest, rest_counts = distinct[~is_code], counts[~is_code]
    is_tally = _TALLY.search(name) or (names_things(name) and not (rest % 1).any())
    if _has_impossible_zero(rest, rest_counts) and not (is_tally or _holds_logarithms(name, rest)):
        codes.append(0.0)
    return sorted(codes + _past_a_short_scale(rest, rest_counts))


def names_things(name: str) -> bool:
    """Whether whole numbers under this name count something."""
    return _PLURAL.search(name) is not None


def agreeing_zeros(zeros: Mapping[str, Ints]) -> set[str]:
    """Given the rows in which each column is 0, the columns that share theirs with another.

    No calls and no minutes bear each other out.
    """
    sharers = Counter(rows.tobytes() for rows in zeros.values())
    return {name for name, rows in zeros.items() if sharers[rows.tobytes()] > 1}


def find_date_codes(distinct: Floats, counts: Ints) -> list[float]:
    """Days that databases write for "unknown" or "never", far from all the real ones."""
    after_epoch = distinct[:, None] - _EPOCHS
    is_near_epoch = ((after_epoch >= 0) & (after_epoch < _EPOCH_DAYS)).any(axis=1)
    is_code = np.isin(distinct, _DATE_CODES) | (is_near_epoch & (is_near_epoch.sum() <= _ENDS))
    rest = distinct[~is_code]
    if len(rest) < 3:
        return []
    gaps = np.maximum(rest[0] - distinct[is_code], distinct[is_code] - rest[-1])
    # A single row has to lie further out than a pile does.
    least = np.where(counts[is_code] > 1, 0.2, 1.0) * (rest[-1] - rest[0])
    return [float(code) for code in distinct[is_code][gaps > np.maximum(least, 3 * 365)]]


def _is_unmistakable(value: float) -> bool:
    size = abs(value)
    return (
        size in _INTEGER_LIMITS
        or any(abs(size / fill - 1) < 1e-6 for fill in _FILL_VALUES)
        or ((size >= 999 or value <= -99) and _NINES.fullmatch(f"{size:.15g}") is not None)
    )


def _looks_like_code(value: float, count: int) -> bool:
    if abs(value) < 77:
        return count > 1 and value in (-1, -7, -8, -9, -9.9, -9.99)
    if _is_unmistakable(value):
        return True
    digits = f"{abs(value):.15g}"
    is_round = value < 0 and _ROUND.fullmatch(digits)
    return count > 1 and bool(
        is_round or _NINES.fullmatch(digits) or _SURVEY_CODES.fullmatch(digits)
    )


def _is_cut_off(value: float, count: int, rest: Floats, counts: Ints) -> bool:
    if len(rest) < 2:
        return False
    # Mirror a code at the top, so that it always lies below the rest.
    is_low = value < rest[len(rest) // 2]
    code, side, side_counts = (
        (value, rest, counts) if is_low else (-value, -rest[::-1], counts[::-1])
    )
    beyond = int(np.searchsorted(side, code))
    # Beyond a small code, such as -1, there is room for true values.
    strays = min(_MOST_STRAYS, count // 10 if abs(value) < 10 else count - 1)
    if side_counts[:beyond].sum() > strays or len(side) - beyond < 2:
        return False
    side, side_counts = side[beyond:], side_counts[beyond:]
    if value > 0 and (is_low or _is_price_list(rest)):
        return False
    if value < 0 and _is_lone_negative(value, count, side, side_counts) and is_low:
        return True
    if value > -99 and value < 0:
        return False
    if len(side) < 5 and not (_is_unmistakable(value) or value in (98, 99)):
        return False
    # A slip or two between the code and the bulk, or at the far end, must not hide a common code.
    if count >= 10 and len(side) >= 30:
        near = int(np.searchsorted(side_counts.cumsum(), 2, side="right"))
        far = int(np.searchsorted(side_counts[::-1].cumsum(), 2, side="right"))
        side = side[near : len(side) - far]
    gap, span = float(side[0]) - code, float(side[-1]) - float(side[0])
    # The year 99 follows 95; an age of 99 among children does not.
    if 0 < value < 100 and gap < value / 8:
        return False
    if count == 1 or not (_is_unmistakable(value) or value in (98, 99, 99.9, 99.99)):
        return gap > 2 * span
    return gap > span or (2 * gap > span and gap > 4 * np.diff(side[:6]).max())


def _is_lone_negative(value: float, count: int, rest: Floats, counts: Ints) -> bool:
    """A negative value below a column that is otherwise never negative, and not its next step."""
    slips = int(np.searchsorted(rest, 0))
    if counts[:slips].sum() > min(_MOST_STRAYS, count // 10):
        return False
    rest, counts = rest[slips:], counts[slips:]
    if len(rest) < 4:
        return False
    steps = (float(rest[0]) - value) / float(np.median(np.diff(rest[:10])))
    if value <= -99:
        return count > 1 or steps > 3
    return bool(steps > 3.5 or (rest[0] > 0 and count > 2 * counts[:3].max()))


def _past_a_short_scale(values: Floats, counts: Ints) -> list[float]:
    """A 9, perhaps with an 8, after an unbroken scale that ends earlier and does not thin out."""
    scale = values[values < 8]
    codes = values[len(scale) :]
    if len(scale) < 2 or codes.tolist() not in ([9], [8, 9]) or codes[0] - scale[-1] < 2:
        return []
    is_unbroken = scale[0] in (0, 1) and (np.diff(scale) == 1).all()
    is_abrupt = counts[len(scale) - 1 :].sum() >= 20 and counts[-1] > 1
    return [float(code) for code in codes] if is_unbroken and is_abrupt else []


def _holds_logarithms(name: str, values: Floats) -> bool:
    """By its name, or as logarithms of whole numbers. Its 0 is then the logarithm of 1."""
    undone = np.exp(values[(values > 0) & (values < 9)][:20])
    is_whole = len(undone) > 5 and (np.abs(undone - undone.round()) < 0.01).all()
    return bool(is_whole or _LOGARITHM.search(name))


def _is_price_list(values: Floats) -> bool:
    """999 is an ordinary value beside 199 and 249."""
    ends_in_nine = [f"{value:.15g}".endswith("9") for value in values[-30:]]
    return 2 * sum(ends_in_nine) >= len(ends_in_nine)


def _has_impossible_zero(distinct: Floats, counts: Ints) -> bool:
    """A few zeros far below a positive column whose own lower tail ends well above zero."""
    strays = int(np.searchsorted(distinct, 0))
    if len(distinct) - strays < 20 or distinct[strays] != 0 or counts[:strays].sum() > 1:
        return False
    positive, below = distinct[strays + 1 :], counts[strays + 1 :].cumsum()
    low, middle, high = positive[np.searchsorted(below, np.array([0.01, 0.5, 0.97]) * below[-1])]
    is_share = positive[-1] <= 1 or positive[-1] == 100
    # Marks out of 100 spread over much of their scale, of which 0 is a part.
    may_be_marks = 80 <= high <= 100 and positive[0] < 0.55 * high and not (positive % 0.5).any()
    if is_share or (may_be_marks and positive[-3] <= 100) or counts[strays] > 0.05 * below[-1]:
        return False
    return bool(low >= middle / 2 and positive[0] > 4 * np.median(np.diff(positive[:10])))
