"""Turn a text file's bytes into UTF-8."""

import charset_normalizer

from oddrow.errors import InputError

# What spreadsheets and databases write. Among all known encodings, short files are guessed wrongly.
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "gb18030", "cp1251"]


def to_utf8(content: bytes, encoding: str | None, name: str) -> tuple[bytes, str]:
    """The text in UTF-8 without a byte-order mark, and the encoding that it was in."""
    if encoding is None:
        match = charset_normalizer.from_bytes(content, cp_isolation=_ENCODINGS).best()
        if match is None:
            raise InputError(f"{name} is not text or a known format; for text, give --encoding.")
        encoding = match.encoding
    try:
        return content.decode(encoding).removeprefix("\ufeff").encode(), encoding
    except UnicodeError:
        raise InputError(f"{name} is not {encoding} text; give the right --encoding.") from None
