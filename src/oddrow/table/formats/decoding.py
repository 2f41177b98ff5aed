"""Turn a text file's bytes into UTF-8."""

import codecs
import re
from itertools import islice

from oddrow.errors import InputError

_BEYOND_ASCII = re.compile(rb"[\x80-\xff][^\r\n]*")
_TELLING_LINES = 2000
_LONGEST_WORD = 40
# One or two odd bytes cannot tell a pound sign from a Thai letter. The commonest legacy encoding
# gets this lead in confidence, divided by the square of the number of different odd bytes.
_WESTERN_LEAD = 0.4


def to_utf8(content: bytes, encoding: str | None, name: str) -> tuple[bytes, str]:
    """The text in UTF-8 without a byte-order mark, and the encoding that it was in."""
    chosen = encoding or find_encoding(content) or "utf-8"
    try:
        text = content.decode(chosen).removeprefix("\ufeff")
    except UnicodeError:
        wrong = InputError(f"{name} is not {chosen} text; give the right --encoding.")
        raise wrong if encoding else not_text(name) from None
    return text.encode(), _canonical(chosen)


def find_encoding(content: bytes) -> str | None:
    """None for ASCII, which says nothing about any text that may follow."""
    # Zeros are the mark of UTF-16 and UTF-32, which cannot be cut into cells as bytes.
    if not (shown := content[:4096] if b"\0" in content[:4096] else _telling_cells(content)):
        return None
    import chardet

    eras = chardet.EncodingEra.MODERN_WEB | chardet.EncodingEra.LEGACY_ISO
    guesses = chardet.detect_all(shown, ignore_threshold=True, encoding_era=eras)
    lead = {"Windows-1252": _WESTERN_LEAD / max(1, sum(byte > 127 for byte in set(shown))) ** 2}
    best = max(guesses, key=lambda each: each["confidence"] + lead.get(each["encoding"] or "", 0))
    found = best["encoding"] or "ascii"
    return None if found == "ascii" else _canonical(found)


def _canonical(encoding: str) -> str:
    return codecs.lookup(encoding).name.replace("-", "_")


def _telling_cells(content: bytes) -> bytes:
    """The distinct cells with other letters than ASCII's, which digits would drown."""
    if content.isascii():
        return b""
    cells: dict[bytes, None] = {}
    for found in islice(_BEYOND_ASCII.finditer(content), _TELLING_LINES):
        before = content[max(0, found.start() - _LONGEST_WORD) : found.start()]
        line = re.split(rb"[\r\n]", before)[-1] + found[0]
        cells |= dict.fromkeys(cell for cell in re.split(rb'[\t,;"]', line) if not cell.isascii())
    # Without a plain word, Western text may score nothing, and is then not among the guesses.
    return b",".join([b"name", *cells, b""])


def not_text(name: str) -> InputError:
    return InputError(f"{name} is not text or a known table format; for text, give --encoding.")
