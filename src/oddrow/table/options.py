"""What a user can say about how a file is to be read."""

import codecs
from dataclasses import dataclass

from oddrow.errors import InputError

SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}


@dataclass(frozen=True)
class ReadOptions:
    """`None` means: find out from the data.

    `sheet` is a name, or a position counted from 0. `skip_rows` counts lines above the header.
    `missing` adds spellings of a gap, or numeric codes for one. `keep_codes` turns off the search
    for missing-value codes. `year_first` reads 24-03-25 as a day in 2024.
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


DEFAULT_OPTIONS = ReadOptions()
