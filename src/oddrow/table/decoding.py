"""Turn a text file's bytes into UTF-8."""

import codecs

import charset_normalizer

from oddrow.errors import InputError

# What spreadsheets and databases write. Among all known encodings, short files are guessed wrongly.
_ENCODINGS = ["utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "gb18030"]


def to_utf8(content: bytes, encoding: str | None, name: str) -> tuple[bytes, str]:
    """The text in UTF-8 without a byte-order mark, and the encoding that it was in."""
    if encoding is None and _is_utf8(content):
        has_mark = content.startswith(codecs.BOM_UTF8)
        return content.removeprefix(codecs.BOM_UTF8), "utf_8_sig" if has_mark else "utf_8"
    chosen = encoding or _detect(content, name)
    try:
        return content.decode(chosen).removeprefix("\ufeff").encode(), chosen
    except UnicodeError:
        raise InputError(f"{name} is not {chosen} text; give the right --encoding.") from None


def _detect(content: bytes, name: str) -> str:
    # Rows of digits and signs look like noise to the detector, so its bar for noise is lifted.
    match = charset_normalizer.from_bytes(content, cp_isolation=_ENCODINGS, threshold=1).best()
    if match is None:
        raise not_text(name)
    return match.encoding


def not_text(name: str) -> InputError:
    return InputError(f"{name} is not text or a known table format; for text, give --encoding.")


def _is_utf8(content: bytes) -> bool:
    """Valid UTF-8 is no accident, yet the detector can rank it below a legacy encoding."""
    try:
        return b"\0" not in content[:8] and (content.isascii() or bool(content.decode()))
    except UnicodeDecodeError:
        return False
