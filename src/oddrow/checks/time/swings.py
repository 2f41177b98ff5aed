"""How far a few moments have strayed from the level before them, as a Sunday or a December does."""

import math
from dataclasses import dataclass, field

import numpy as np

from oddrow.checks.time.track import middle
from oddrow.support.arrays import Floats
from oddrow.support.stored import require_shape

# A batch may stray this many times as far as any stretch of its length has.
MARGIN = 1.25


@dataclass(frozen=True)
class Swings:
    """The `lows` and `highs` of stretches of 1, 3, 9, ... moments, up to the length of an era."""

    lows: Floats = field(default_factory=lambda: np.empty(0))
    highs: Floats = field(default_factory=lambda: np.empty(0))

    @classmethod
    def of(cls, eras: list[Floats]) -> "Swings":
        """From one value for each moment of each era."""
        eras = [each for each in eras if len(each)]
        if len(eras) < 2:
            return cls()
        levels = [np.median(each) for each in eras]
        before = [levels[0], *levels[:-1]]
        strays = np.concatenate([each - level for each, level in zip(eras, before, strict=True)])
        lows, highs = [], []
        while len(strays) >= len(eras):
            lows.append(strays.min())
            highs.append(strays.max())
            strays = middle(*strays[len(strays) % 3 :].reshape(-1, 3).T)
        return cls(np.array(lows), np.array(highs))

    def cover(self, change: float, moments: int) -> bool:
        at = int(math.log(max(moments, 1), 3) + 1e-9)
        return at < len(self.lows) and self.lows[at] <= change / MARGIN <= self.highs[at]

    def _validate_stored(self, width: int) -> None:
        require_shape((len(self.lows),), self.lows, self.highs)
