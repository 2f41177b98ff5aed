"""Turn a text file's bytes into UTF-8."""

import codecs
from functools import partial

import chardet

from oddrow.errors import InputError

# What spreadsheets and databases write. Among all known encodings, short files are guessed wrongly.
_ENCODINGS = [
    "ascii",
    "utf-8",
    "utf-8-sig",
    "utf-16",
    "utf-16-le",
    "utf-16-be",
    "utf-32",
    "cp1252",
    "gb18030",
    "cp932",
]


def to_utf8(content: bytes, encoding: str | None, name: str) -> tuple[bytes, str]:
    """The text in UTF-8 without a byte-order mark, and the encoding that it was in."""
    guess = partial(
        chardet.detect, content, max_bytes=len(content) + 1, include_encodings=_ENCODINGS
    )
    chosen = encoding or guess()["encoding"] or "utf-8"
    try:
        text = content.decode(chosen).removeprefix("\ufeff")
    except UnicodeError:
        wrong = InputError(f"{name} is not {chosen} text; give the right --encoding.")
        raise wrong if encoding else not_text(name) from None
    # More text may follow, or be written, and UTF-8 takes in ASCII.
    return text.encode(), codecs.lookup(chosen).name.replace("ascii", "utf-8").replace("-", "_")


def not_text(name: str) -> InputError:
    return InputError(f"{name} is not text or a known table format; for text, give --encoding.")
