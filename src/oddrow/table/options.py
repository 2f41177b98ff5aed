"""What a user can say about how a file is to be read."""

import codecs
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

from oddrow.errors import InputError

Spellings: TypeAlias = str | float | Sequence[str | float]

SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}


@dataclass(frozen=True)
class ReadOptions:
    """How to read a file. What is left as None is found out from the data.

    Parameters
    ----------
    sheet : str or int, optional
        The sheet of a workbook, by name or by position counted from 0.
    separator : str, optional
        The character between the fields of a text file, or "tab" or "space".
    decimal : {".", ","}, optional
        The decimal mark.
    encoding : str, optional
        The encoding of a text file, such as "cp1252".
    header : bool, optional
        Whether the first line names the columns.
    skip_rows : int, optional
        The number of lines above the header.
    day_first : bool, optional
        Whether 03/04/2024 is the third of April.
    year_first : bool, default=False
        Read 24-03-25 as a day in 2024.
    missing : str, number or a list of them, optional
        More spellings of a gap, or numeric codes for one. A model remembers them.
    keep_codes : bool, default=False
        Take numbers such as -999 as they stand, and do not look for missing-value codes.
    table : str, optional
        The table or view to read from a database. A lone table needs no name.
    query : str, optional
        A SELECT statement to read from a database instead.
    """

    sheet: str | int | None = None
    separator: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    header: bool | None = None
    skip_rows: int | None = None
    day_first: bool | None = None
    missing: tuple[str, ...] = ()
    keep_codes: bool = False
    year_first: bool = False
    table: str | None = None
    query: str | None = None

    def __post_init__(self) -> None:
        given = (self.missing,) if isinstance(self.missing, str | int | float) else self.missing
        object.__setattr__(self, "missing", tuple(str(spelling) for spelling in given or ()))
        if self.separator is not None:
            separator = SEPARATOR_NAMES.get(self.separator, self.separator)
            if len(separator) != 1 or separator in '"\r\n':
                raise InputError(
                    f"{separator!r} cannot separate fields; give --separator one character, or tab."
                )
            object.__setattr__(self, "separator", separator)
        if self.table is not None and self.query is not None:
            raise InputError("--table and --query both say what to read; give one of them.")
        if self.decimal not in (None, ".", ","):
            raise InputError(f"{self.decimal!r} is no decimal mark; give --decimal '.' or ','.")
        if self.skip_rows is not None and self.skip_rows < 0:
            raise InputError("--skip-rows is negative; give the number of lines above the header.")
        if self.encoding is not None:
            try:
                codecs.lookup(self.encoding)
                "".encode(self.encoding)
            except LookupError:
                raise InputError(
                    f"{self.encoding!r} is no text encoding; give --encoding a name such as cp1252."
                ) from None

    def check_asks_no_database(self, name: str) -> None:
        if self.table is not None or self.query is not None:
            raise InputError(f"{name} is no database; drop --table and --query.")


DEFAULT_OPTIONS = ReadOptions()
