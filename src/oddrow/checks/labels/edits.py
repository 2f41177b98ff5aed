"""How one spelling differs from another, and which spellings lie near each other."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

Kind: TypeAlias = Literal[
    "swap", "doubling", "inner", "edge", "replacement", "spacing", "sign", "digit", "number",
    "code", "several",
]  # fmt: skip

PAIRS_AT_ONCE = 2_000_000
_LETTERS = re.compile(r"[^\W\d_]*")
# Other signs carry meaning, as in "A+" and "<5".
_SPACING = " -_.,'"
# Roman numerals and sizes of clothes count with letters, as in VII and XXL.
_NUMERAL = re.compile(r"[ivx]+|x+[ls]")


class Edit(NamedTuple):
    """`letters` is the length of the word in which it falls, and `word` that word as written.

    A letter is added or lost "inner" or at a word's "edge". A "digit" is added, lost or moved, and
    a "number" has one digit in place of another, or is another Roman numeral. Letters that touch a
    digit are a "code".
    """

    kind: Kind
    letters: int = 0
    word: str = ""


def edit_between(written: str, meant: str) -> Edit:
    """For two texts in lower case that differ."""
    start = _shared_start(written, meant)
    end = _shared_start(written[start:][::-1], meant[start:][::-1])
    new, old = written[start : len(written) - end], meant[start : len(meant) - end]
    is_swap = len(old) == 2 and new == old[::-1]
    changed = new + old
    if changed.isdigit() and len(new) == len(old) and not is_swap:
        return Edit("number")
    if max(len(new), len(old)) > 1 and not is_swap:
        return Edit("several")
    if not changed.isalpha():
        if changed.isdigit():
            return Edit("digit")
        is_spacing = not changed.strip(_SPACING) and not any(map(str.isdigit, meant))
        return Edit("spacing", sum(map(str.isalpha, meant))) if is_spacing else Edit("sign")
    before, after = _leading(meant[:start][::-1])[::-1], _leading(meant[len(meant) - end :])
    first, last = start - len(before), len(meant) - end + len(after)
    if meant[first - 1 : first].isdigit() or meant[last : last + 1].isdigit():
        return Edit("code")
    if all(_NUMERAL.fullmatch(before + each + after) for each in (new, old)):
        return Edit("number")
    kind: Kind
    if is_swap:
        kind = "swap"
    elif len(changed) == 1 and before.endswith(changed):
        kind = "doubling"
    elif not before or not after:
        kind = "edge"
    else:
        kind = "inner" if len(changed) == 1 else "replacement"
    return Edit(kind, len(before + old + after), before + new + after)


def _shared_start(one: str, other: str) -> int:
    differing = (at for at, pair in enumerate(zip(one, other, strict=False)) if pair[0] != pair[1])
    return next(differing, min(len(one), len(other)))


def _leading(text: str) -> str:
    found = _LETTERS.match(text)
    return found[0] if found else ""


def near_pairs(
    texts: Sequence[str], others: Sequence[str], most_edits: int = 1
) -> Iterator[tuple[int, int, int]]:
    """(text, other, edits) for all that differ by so little. A swap of neighbours is one edit."""
    if not texts or not others:
        return
    from rapidfuzz.distance import OSA
    from rapidfuzz.process import cdist

    step = max(1, PAIRS_AT_ONCE // len(others))
    for start in range(0, len(texts), step):
        edits = cdist(
            texts[start : start + step],
            others,
            scorer=OSA.distance,
            score_cutoff=most_edits,
            dtype=np.uint8,
        )
        # NumPy searches a flat array several times as fast.
        near, other = np.divmod(np.flatnonzero((edits > 0) & (edits <= most_edits)), len(others))
        yield from zip(
            (near + start).tolist(), other.tolist(), edits[near, other].tolist(), strict=True
        )
