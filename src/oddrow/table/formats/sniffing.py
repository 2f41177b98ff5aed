"""Tell a file's format from its first bytes, so that a wrong extension does no harm."""

import codecs
import re

from oddrow.errors import InputError
from oddrow.table.formats.decoding import not_text
from oddrow.table.model import Format
from oddrow.table.options import ReadOptions

_SIGNATURES: dict[Format, bytes] = {
    "excel": rb"PK\x03\x04|\xd0\xcf\x11\xe0",
    "parquet": rb"PAR1[^\0]*\0",
    "npy": rb"\x93NUMPY",
    "sqlite": rb"SQLite format 3\0",
    "duckdb": rb".{8}DUCK.{1,7}\0",
    "spss": rb"\$FL[23]@\(#\)",
    "spss_portable": rb".{40}ASCII SPSS PORT FILE",
    # Before Stata 13: the release, the byte order, and the type of file.
    "stata": rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01",
    "sas": rb"\0{12}\xc2\xea\x81\x60\xb3\x14\x11\xcf",
    "sas_transport": rb"HEADER RECORD\*{7}LIB",
}
# "[id],[name]" opens a CSV file, and "[1,2]" a JSON one.
_JSON = re.compile(
    rb"\s*+(?:(?://|```).*+\s++)?"
    rb'(?:\{\s*["}]|\[\s*(?:[\[\]{"]|[-0-9.eE+]+\s*[,\]]|null|NaN|true|false))'
)
_SECOND_RECORD = re.compile(rb"\s*[\[{][^\r\n]*[\]}][ \t]*[\r\n]\s*[\[{]")
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x1a]")
_PRINTABLE = re.compile(rb"[\t\r\n -~]")
_MARKUP = re.compile(rb"\s*(?:<(?:\?xml|!doctype|html|table)|%PDF)", re.IGNORECASE)


def binary_format(start: bytes) -> Format | None:
    """None for text. The bytes are those of the file once it is unpacked."""
    return next((name for name, mark in _SIGNATURES.items() if re.match(mark, start, re.S)), None)


def text_format(text: bytes, options: ReadOptions) -> Format:
    """Of UTF-8 text: "jsonl" if whole records follow each other line by line, "json" or "csv"."""
    text = text.removeprefix(codecs.BOM_UTF8)
    if options.separator is not None or not _JSON.match(text):
        return "csv"
    has_lines = _SECOND_RECORD.match(text) and not re.match(rb"\s*\[\s*[\[{]", text)
    return "jsonl" if has_lines else "json"


def check_is_table(text: bytes, name: str, options: ReadOptions) -> None:
    """Refuse UTF-8 text that was decoded from something else, or that is a document."""
    opening = text[:4096]
    is_noise = len(_CONTROL.findall(opening)) > 2 + len(opening) / 50
    # Arbitrary bytes often pass for UTF-16, but then give next to no digits or separators.
    is_wide_noise = 50 * len(_PRINTABLE.findall(opening)) < len(opening) - 200
    if (is_noise or is_wide_noise) and not (options.separator or options.encoding):
        raise not_text(name)
    if _MARKUP.match(text):
        raise InputError(f"{name} is a web page, XML or PDF; save the table as CSV or Excel.")
