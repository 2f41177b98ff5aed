"""How much memory may be used, and how many rows that buys."""

import re
from dataclasses import dataclass

from oddrow.errors import InputError
from oddrow.support.resources import free_memory

SHARE_OF_FREE = 0.5
MOST_SAMPLED = 100_000
LONGEST_PIECE = 250_000
FEWEST_ROWS = 500
# Bytes at the peak of a scan: a cell is held raw, parsed, encoded and indexed, a row has its
# neighbours, and text is held as bytes and as strings.
PER_CELL, PER_ROW, PER_TEXT_BYTE = 64, 400, 4
LIBRARIES = 350_000_000

_SIZE = re.compile(r"\s*(\d+\.?\d*|\.\d+)\s*(?:([kmgt])(i?))?b?\s*", re.IGNORECASE)


@dataclass(frozen=True)
class Extent:
    """The size of a table, which for a text file is estimated from its opening."""

    rows: int
    width: int
    text_per_row: float = 0.0

    @property
    def row_cost(self) -> float:
        return PER_ROW + PER_CELL * self.width + PER_TEXT_BYTE * self.text_per_row

    @property
    def cost(self) -> float:
        """The libraries count too, but a budget below their size is taken to be for data alone."""
        data = self.rows * self.row_cost
        return data + min(data, LIBRARIES)

    def piece_rows(self, budget: int) -> int:
        return max(FEWEST_ROWS, min(LONGEST_PIECE, int(budget / 8 / self.row_cost)))

    def sample_rows(self, budget: int) -> int:
        return max(FEWEST_ROWS, min(MOST_SAMPLED, int(budget / 4 / self.row_cost)))


def memory_budget(memory: int | str | None) -> int:
    """Bytes, from a number, a size such as "2GB" or "512MiB", or else from what is free."""
    if memory is None:
        return int(SHARE_OF_FREE * free_memory())
    size = _SIZE.fullmatch(str(memory))
    if size:
        power = " kmgt".index((size[2] or " ").lower())
        budget = int(float(size[1]) * (1024 if size[3] else 1000) ** power)
        # A small bare number is a size whose unit was forgotten.
        if budget >= 1000:
            return budget
    raise InputError(f"memory is {memory!r}; give a size with its unit, such as 500MB or 2GB.")


def show_size(size: float) -> str:
    return f"{size / 1e9:,.1f} GB" if size >= 1e9 else f"{size / 1e6:.3g} MB"
