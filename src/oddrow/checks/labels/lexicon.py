"""The spellings that a column uses, and the rare ones that are slips for common ones."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from oddrow.checks.labels.edits import Edit, Kind, edit_between, near_pairs
from oddrow.support.arrays import Ints


class Strictness(NamedTuple):
    """The shortest word, and how many times commoner it must be than its variant."""

    letters: int
    commoner_by: int


# Slips that are plain even alone. Real words seldom differ by a swap or a doubled letter, and often
# in their first or last letter.
PLAIN: dict[Kind, Strictness] = {
    "swap": Strictness(4, 2),
    "doubling": Strictness(4, 2),
    "spacing": Strictness(6, 2),
    "inner": Strictness(5, 2),
    "replacement": Strictness(5, 8),
    "edge": Strictness(6, 8),
}
FEWEST_OF_MEANT = 4
# In carelessly typed text, any near variant of a value this many times as common is a slip.
CARELESS_RATIO = 2
# There, this share of a value's characters may be wrong, if it is `DWARFED` times as common.
CARELESS_EDITS, MOST_EDITS, DWARFED = 0.25, 12, 8
# A kind of edit is natural in a column if it tells apart this share of the established values.
NATURAL_SHARE = 0.03
MOST_ESTABLISHED = 400
# Values are compared with the commonest ones only, so that time stays linear.
CHARACTER_PAIRS, FEWEST_COMPARED = 200_000_000, 20
# Even where a column shows none, about this share of the pairs of short words are one edit apart.
NEAR_WORDS, SHORT_WORD = 5e-5, 10
# This share of such pairs differ by a swap, as Brian and Brain do.
SWAPPED_WORDS = 0.1
# So many spellings show how close together they lie.
COMPARED_FOR_LUCK = 1000
# Slips are present if there are this many times as many near misses as luck would give.
EXCESS = 3


class Slip(NamedTuple):
    """`is_sole` says that no other common spelling is as near."""

    meant: int
    edit: Edit
    is_plain: bool
    is_sole: bool


@dataclass(frozen=True)
class Lexicon:
    """Distinct `spellings` in lower case, and how many rows hold each."""

    spellings: Sequence[str]
    counts: Ints

    @cached_property
    def common(self) -> list[int]:
        """The spellings that others could be slips for, commonest first."""
        most = max(FEWEST_COMPARED, CHARACTER_PAIRS // (sum(map(len, self.spellings)) + 1))
        order = np.argsort(-self.counts, kind="stable")[:most]
        return list(order[self.counts[order] >= CARELESS_RATIO].tolist())

    @cached_property
    def natural(self) -> set[Kind]:
        """The edits by which real values differ here, as codes and first names do."""
        established = self.common[:MOST_ESTABLISHED]
        texts, counts = [self.spellings[at] for at in established], self.counts[established]
        pairs = list(near_pairs(texts, texts))
        variants = {one for one, other, _ in pairs if counts[other] >= DWARFED * counts[one]}
        kinds = Counter(
            edit_between(texts[one], texts[other]).kind
            for one, other, _ in pairs
            if one > other and one not in variants and other not in variants
        )
        # One pair may be a typo that many rows share.
        least = max(2, NATURAL_SHARE * (len(texts) - len(variants)))
        natural: set[Kind] = {"number", *(kind for kind, count in kinds.items() if count >= least)}
        # Where numbers lie close together, as in addresses, a digit more or less gives another.
        return natural | {"digit"} if kinds["number"] > 1 else natural

    @cached_property
    def near_misses(self) -> dict[int, Slip]:
        """The spellings that are one edit from a commoner one."""
        return self._near_misses(self.spellings, np.maximum(self.counts, 1))

    def luck(self, count: int, slip: Slip) -> float:
        """How many real spellings of `count` rows or fewer would lie so near one as common as
        the meant one. Next to none do among a few ports, and dozens among first names.
        """
        length, usual = len(self.spellings[slip.meant]), self.counts[slip.meant]
        lengths, near_lengths = self._crowding
        peers, near = (int((each >= length - 1).sum()) for each in (lengths, near_lengths))
        chance = max(near / max(peers * (peers - 1), 1), NEAR_WORDS * (length <= SHORT_WORD))
        pairs = np.count_nonzero(self.counts <= count) * np.count_nonzero(self.counts >= usual)
        return float(chance * pairs * (SWAPPED_WORDS if slip.edit.kind == "swap" else 1))

    @cached_property
    def has_excess(self) -> bool:
        """Whether rare spellings lie near common ones far more often than near their equals.
        Real names are as often near in either case.
        """
        near_lengths = self._crowding[1]
        unequal = _unequal_pairs(self.counts, self.counts[self.common])
        counts = self.counts[self._real]
        equal = len(counts) * (len(counts) - 1) - 2 * _unequal_pairs(counts, counts)
        chance = max(len(near_lengths) / max(equal, 1), NEAR_WORDS)
        return len(self.near_misses) >= max(2, EXCESS * chance * unequal)

    @cached_property
    def _real(self) -> list[int]:
        """A sample of the spellings that are no slips."""
        real = [at for at in range(len(self.spellings)) if at not in self.near_misses]
        return real[:: len(real) // COMPARED_FOR_LUCK + 1]

    @cached_property
    def _crowding(self) -> tuple[Ints, Ints]:
        """The lengths of real spellings, and again for each near neighbour among them."""
        real = [self.spellings[at] for at in self._real]
        edits = (
            (one, edit_between(real[one], real[other])) for one, other, _ in near_pairs(real, real)
        )
        near = [one for one, edit in edits if edit.kind in PLAIN and edit.letters > 2]
        lengths = np.array([len(text) for text in real], np.int64)
        return lengths, lengths[near]

    def slips(self, texts: Sequence[str], counts: Ints, is_careless: bool) -> dict[int, Slip]:
        """The slips among some texts, which `counts` rows hold."""
        found = self.near_misses if texts == self.spellings else self._near_misses(texts, counts)
        if is_careless:
            return found | self._distant(texts, counts, set(found))
        return {at: slip for at, slip in found.items() if slip.is_plain}

    def _near_misses(self, texts: Sequence[str], counts: Ints) -> dict[int, Slip]:
        near = self._neighbours(texts, counts, 1)
        found = {at: self._slip(texts[at], int(counts[at]), near[at]) for at in near}
        return {at: slip for at, slip in found.items() if slip}

    def _slip(self, text: str, count: int, near: list[int]) -> Slip | None:
        for meant in near:
            edit, usual = edit_between(text, self.spellings[meant]), self.counts[meant]
            if edit.kind in self.natural or _is_plural(text, self.spellings[meant]):
                continue
            bar = PLAIN.get(edit.kind)
            is_plain = (
                bar is not None
                and edit.letters >= bar.letters
                and usual >= max(bar.commoner_by * count, FEWEST_OF_MEANT)
            )
            rivals = [at for at in near if at != meant and DWARFED * self.counts[at] > usual]
            return Slip(meant, edit, bool(is_plain), not rivals)
        return None

    def _distant(self, texts: Sequence[str], counts: Ints, found: set[int]) -> dict[int, Slip]:
        """Values with several wrong characters."""
        rest = [at for at, text in enumerate(texts) if at not in found and len(text) >= 4]
        long, slips = [texts[at] for at in rest], {}
        for at, near in self._neighbours(long, counts[rest] * DWARFED // 2, MOST_EDITS).items():
            meant = self.spellings[near[0]]
            edit = edit_between(long[at], meant)
            if edit.kind == "several" and _is_one_wrong_key(long[at], meant):
                slips[rest[at]] = Slip(near[0], edit, False, len(near) == 1)
        return slips

    def _neighbours(
        self, texts: Sequence[str], counts: Ints, most_edits: int
    ) -> dict[int, list[int]]:
        """For each text, the nearest of the spellings that are commoner, commonest first."""
        if not self.common:
            return {}
        rare = np.flatnonzero(CARELESS_RATIO * counts <= self.counts[self.common[0]]).tolist()
        common = [self.spellings[at] for at in self.common]
        near: dict[int, dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
        for one, other, edits in near_pairs([texts[at] for at in rare], common, most_edits):
            is_near = edits <= max(1, CARELESS_EDITS * len(common[other]) + 1)
            if is_near and self.counts[self.common[other]] >= CARELESS_RATIO * counts[rare[one]]:
                near[rare[one]][edits].append(self.common[other])
        return {at: by_edits[min(by_edits)] for at, by_edits in near.items()}


def _unequal_pairs(counts: Ints, others: Ints) -> int:
    """The pairs in which one of the others is common enough to be what was meant."""
    return int(np.searchsorted(np.sort(CARELESS_RATIO * counts), others, "right").sum())


def _is_plural(one: str, other: str) -> bool:
    longer, shorter = sorted((one, other), key=len, reverse=True)
    changed = set(longer.split()) ^ set(shorter.split())
    return any(word + "s" in changed and len(word) > 2 and word[-1] != "s" for word in changed)


def _is_one_wrong_key(written: str, meant: str) -> bool:
    """One letter stands for another character throughout, as from a bad key or a bad encoding."""
    if len(written) != len(meant):
        return False
    changes = {pair for pair in zip(written, meant, strict=True) if pair[0] != pair[1]}
    return len(changes) == 1 and not changes.pop()[0].isdigit()
