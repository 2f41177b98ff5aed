"""Tell a misspelt category from a rare one."""

from collections.abc import Sequence
from difflib import SequenceMatcher

import numpy as np

from oddrow.support.arrays import Ints

MOST_COMPARED = 60
COMMONER_BY = 8


def _edits(a: str, b: str) -> list[tuple[str, str]]:
    steps = SequenceMatcher(None, a, b, autojunk=False).get_opcodes()
    return [(a[i:j], b[k:m]) for tag, i, j, k, m in steps if tag != "equal"]


def is_slip(written: str, meant: str) -> bool:
    """One or two letters apart in a word long enough that this is no coincidence.

    Short codes in capitals are distinct, as are labels that differ in a short or numbered word.
    """
    a, b = written.casefold(), meant.casefold()
    if abs(len(a) - len(b)) > 2 or len(b) < 4 or len(b) > 60 or len(set(a) ^ set(b)) > 4:
        return False
    if meant.isupper() and len(meant) < 6:
        return False
    if [each for each in a if each.isalnum()] == [each for each in b if each.isalnum()]:
        return not any(each.isdigit() or each in "+<>=" for each in a + b)
    edits = _edits(a, b)
    changed = "".join(old + new for old, new in edits)
    different_words = set(b.split()) - set(a.split())
    if (
        any(each.isdigit() for each in "".join([changed, *different_words]))
        or min(map(len, different_words), default=0) < 4
    ):
        return False
    size = sum(max(len(old), len(new)) for old, new in edits)
    return size == 1 or (size == 2 and sorted(a) == sorted(b))


def common_levels(counts: Ints, rare_count: int = 1) -> list[int]:
    """The levels, commonest first, that one held by `rare_count` rows could be a slip for."""
    order = np.argsort(-counts, kind="stable")[:MOST_COMPARED]
    return [int(level) for level in order if counts[level] >= COMMONER_BY * max(rare_count, 1)]


def intended_level(written: str, count: int, levels: Sequence[str], counts: Ints) -> int | None:
    """The common level that a rare label was probably meant to be."""
    candidates = common_levels(counts, count)
    for level in candidates:
        # Codes that already come in near-identical pairs leave room for one more.
        if is_slip(written, levels[level]) and not any(
            is_slip(levels[other], levels[level])
            for other in candidates
            if other != level
            if counts[other] * COMMONER_BY > counts[level]
        ):
            return level
    return None
