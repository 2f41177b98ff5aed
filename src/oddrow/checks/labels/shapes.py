"""The shape of a text: its signs, with A for a capital, a for a small letter and 9 for a digit."""

import re
import string
from collections.abc import Iterable
from itertools import groupby

import polars as pl

_CLASSES = {"A": string.ascii_uppercase, "a": string.ascii_lowercase, "9": string.digits}
_PATTERNS = {"A": "[A-Z]", "a": "[a-z]", "9": "[0-9]"}
_SYMBOLS = {each: symbol for symbol, members in _CLASSES.items() for each in members}
_TRANSLATION = str.maketrans(_SYMBOLS)
_RUN_ON = re.compile("A(?<=AA)A*|a(?<=aa)a*|9(?<=99)9*")


def shape_of(text: str) -> str:
    return text.translate(_TRANSLATION)


def loose(shape: str) -> str:
    """Without the lengths of its runs."""
    return _RUN_ON.sub("", shape)


def shapes_of(values: pl.Series) -> pl.Series:
    return values.str.replace_many(_SYMBOLS)


def pattern_of(shapes: Iterable[str], is_loose: bool) -> str:
    """A regular expression for the texts that have one of the shapes."""

    def run(symbol: str, length: int) -> str:
        if symbol not in _PATTERNS:
            return f"\\x{{{ord(symbol):x}}}" * length
        return _PATTERNS[symbol] + ("+" if is_loose else f"{{{length}}}")

    runs = ((run(symbol, len([*each])) for symbol, each in groupby(shape)) for shape in shapes)
    return f"^(?:{'|'.join(map(''.join, runs))})$"
