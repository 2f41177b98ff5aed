"""The parts of an .xlsx workbook that an edit of one sheet touches too."""

import io
import re
import zipfile
from functools import cached_property
from itertools import count
from xml.etree import ElementTree

from oddrow.errors import InputError
from oddrow.table.formats import xlsx
from oddrow.table.formats.xlsx import BOOK, BOOK_LINKS, PREFIX

TYPES, STYLES, STRINGS = "[Content_Types].xml", "xl/styles.xml", "xl/sharedStrings.xml"
# Parts of a workbook that name cells by their place, and would be wrong once rows had moved up.
_REFERS = re.compile(
    rb"<(?:\w+:)?(?:f|mergeCell|tablePart|hyperlink|conditionalFormatting|dataValidation|drawing"
    rb"|legacyDrawing|worksheetSource|definedName(?![^>]*_FilterDatabase))[ >/]"
)
_FORMULA = re.compile(rf"<{PREFIX}f[ >/]".encode())
_STRING = re.compile(rf"<({PREFIX})si\b[^>]*?(?:/>|>.*?</\1si>)", re.DOTALL)
_STRING_CELL = re.compile(rf"""\st=["']s["'][^>]*>\s*<{PREFIX}v>\s*(\d+)""".encode())
_CELL_STYLES = re.compile(rf"<({PREFIX})cellXfs\b[^>]*>(.*?)</\1cellXfs>", re.DOTALL)
_STYLE = re.compile(rf"<({PREFIX})xf\b[^>]*?(?:/>|>.*?</\1xf>)", re.DOTALL)
_MOMENT_FORMATS = {*range(14, 23), 45, 46, 47}
# The schema fixes the order of a workbook's elements. These may follow calcPr.
_AFTER_CALCULATION = (
    "oleSize|customWorkbookViews|pivotCaches|smartTagPr|smartTagTypes|webPublishing"
    "|fileRecoveryPr|webPublishObjects|extLst"
)
_OPEN_XML = "application/vnd.openxmlformats-officedocument.spreadsheetml"
_BOOK_TYPES = {
    ".xlsx": f"{_OPEN_XML}.sheet.main+xml",
    ".xltx": f"{_OPEN_XML}.template.main+xml",
    ".xlsm": "application/vnd.ms-excel.sheet.macroEnabled.main+xml",
    ".xltm": "application/vnd.ms-excel.template.macroEnabled.main+xml",
}
SUFFIXES = tuple(_BOOK_TYPES)


class Workbook:
    def __init__(self, parts: dict[str, bytes]) -> None:
        self.parts = parts
        self._added_styles: dict[tuple[str | None, int], str] = {}
        self._shows_moments: dict[str | None, bool] = {}

    def text(self, path: str) -> str:
        return self.parts.get(path, b"").decode()

    def sheet_path(self, name: str | None) -> str:
        if (path := xlsx.sheet_path(self.parts, name)) is None:
            raise InputError(f"The sheet {name!r} cannot be edited; clean to .csv or .parquet.")
        return path

    @cached_property
    def is_1904(self) -> bool:
        return bool(re.search(r"""date1904=["'](?:1|true)""", self.text(BOOK)))

    def refers_to_places(self) -> bool:
        return any(_REFERS.search(part) for name, part in self.parts.items() if ".xml" in name)

    def has_formulas(self) -> bool:
        return any(map(_FORMULA.search, self._sheets()))

    def shows_moments(self, style: str | None) -> bool:
        if style not in self._shows_moments:
            self._shows_moments[style] = self._has_moment_format(style)
        return self._shows_moments[style]

    def _has_moment_format(self, style: str | None) -> bool:
        styles = ElementTree.fromstring(self.parts.get(STYLES, b"<none/>"))
        listed = styles.findall("{*}cellXfs/{*}xf")[int(style or 0) :]
        number = listed[0].get("numFmtId", "0") if listed else "0"
        own = styles.find(f"{{*}}numFmts/{{*}}numFmt[@numFmtId='{int(number)}']")
        if own is None:
            return int(number) in _MOMENT_FORMATS
        codes = re.sub(r'"[^"]*"|\\.|\[(?![hms]+\])[^]]*\]', "", own.get("formatCode", "").lower())
        return bool(re.search("[dmyhs]", codes))

    def style_like(self, style: str | None, number_format: int) -> str | None:
        """The number of a new style that differs from the given one in its number format."""
        if (key := (style, number_format)) not in self._added_styles:
            styles = self.text(STYLES)
            if not (found := _CELL_STYLES.search(styles)):
                return style
            prefix, listed = found[1], [each[0] for each in _STYLE.finditer(found[2])]
            new = re.sub(
                r"""\s(?:numFmtId|applyNumberFormat)=["']\w*["']""", "", listed[int(style or 0)]
            )
            new = new.replace("xf", f'xf numFmtId="{number_format}" applyNumberFormat="1"', 1)
            whole = f'<{prefix}cellXfs count="{len(listed) + 1}">{found[2]}{new}</{prefix}cellXfs>'
            self.parts[STYLES] = (styles[: found.start()] + whole + styles[found.end() :]).encode()
            self._added_styles[key] = str(len(listed))
        return self._added_styles[key]

    def forget_unused(self, strings: set[int]) -> None:
        """Empty those of these shared strings that no cell holds. The others keep their numbers."""
        if not strings or STRINGS not in self.parts:
            return
        unused = strings.difference(*(map(int, _STRING_CELL.findall(s)) for s in self._sheets()))
        if not unused:
            return
        numbers = count()

        def kept(string: re.Match[str]) -> str:
            prefix = string[1]
            return (
                f"<{prefix}si><{prefix}t/></{prefix}si>" if next(numbers) in unused else string[0]
            )

        self.parts[STRINGS] = _STRING.sub(kept, self.text(STRINGS)).encode()

    def recalculate_on_opening(self) -> None:
        """Stored results of formulas may be stale, and so may the list of cells that hold one."""
        book = re.sub(r"""\sfullCalcOnLoad=["']\w*["']""", "", self.text(BOOK))
        book, found = re.subn(rf"<{PREFIX}calcPr\b", r'\g<0> fullCalcOnLoad="1"', book)
        if not found:
            place = rf"<(?:/({PREFIX})workbook|({PREFIX})(?:{_AFTER_CALCULATION}))\b"
            book = re.sub(place, r'<\1\2calcPr fullCalcOnLoad="1"/>\g<0>', book, count=1)
        self.parts[BOOK] = book.encode()
        self._remove("calcChain")

    def retype(self, suffix: str) -> list[str]:
        """A spreadsheet refuses a workbook whose stated type is not that of its extension."""
        if suffix not in _BOOK_TYPES:
            return []
        known = "|".join(map(re.escape, _BOOK_TYPES.values()))
        self.parts[TYPES] = re.sub(known, _BOOK_TYPES[suffix], self.text(TYPES)).encode()
        if suffix.endswith("x") and self._remove("vbaProject"):
            return [f"Macros were left out, since {suffix} cannot hold them; .xlsm keeps them."]
        return []

    def to_bytes(self) -> bytes:
        with zipfile.ZipFile(stream := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
            for name, part in self.parts.items():
                archive.writestr(name, part)
        return stream.getvalue()

    def _sheets(self) -> list[bytes]:
        return [
            part for name, part in self.parts.items() if re.search(r"sheets?/?[^/]*\.xml$", name)
        ]

    def _remove(self, word: str) -> bool:
        """The parts with this word in their names, and all that points to them."""
        names = [name for name in self.parts if word in name]
        for name in names:
            del self.parts[name]
        for name in (BOOK_LINKS, TYPES):
            pointer = rf"<[^<>]*{word}[^<>]*?(?:/>|(?<!/)>\s*</[^<>]*>)"
            self.parts[name] = re.sub(pointer, "", self.text(name)).encode()
        return bool(names)
