"""Groups of options that several commands share."""

import ast
import functools
import inspect
import re
from collections.abc import Callable
from dataclasses import dataclass, is_dataclass
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from oddrow.detectors.registry import METHODS
from oddrow.errors import InputError
from oddrow.table.options import ReadOptions

if TYPE_CHECKING:
    from oddrow.scans.plan import Plan

File = Annotated[
    str,
    Argument(metavar="FILE", help="A file, folder, glob or database URL; - is standard input."),
]
AsJson = Annotated[bool, Option("--json", help="Print one JSON object instead of text.")]


def _option(panel: str, *names: str, **settings: Any) -> Any:
    return Option(*names, rich_help_panel=panel, show_default=False, **settings)


_reading = functools.partial(_option, "Reading the file (found out if not given)")
_columns = functools.partial(_option, "Columns")
_method = functools.partial(_option, "Method and cut")


@dataclass(frozen=True)
class Reading:
    sheet: Annotated[str | None, _reading(help="The sheet of a workbook.")] = None
    table: Annotated[str | None, _reading(help="The table or view of a database.")] = None
    query: Annotated[str | None, _reading(metavar="SQL", help="Read what this selects.")] = None
    separator: Annotated[str | None, _reading(help="The character between fields, or tab.")] = None
    decimal: Annotated[str | None, _reading(help="The decimal mark: . or ,")] = None
    encoding: Annotated[str | None, _reading(help="The text encoding, such as cp1252.")] = None
    header: Annotated[bool | None, _reading(help="Whether the first row holds names.")] = None
    skip_rows: Annotated[int | None, _reading(help="Lines above the header.")] = None
    day_first: Annotated[
        bool | None, _reading("--day-first/--month-first", help="How to read 01/02/2024.")
    ] = None
    year_first: Annotated[
        bool, _reading("--year-first", help="Read 24-03-25 as a day in 2024.")
    ] = False
    missing: Annotated[list[str] | None, _reading(help="A text or number that means a gap.")] = None
    keep_codes: Annotated[
        bool, _reading("--keep-codes", help="Take -999 and the like as real values.")
    ] = False

    def options(self) -> ReadOptions:
        return ReadOptions(**vars(self))


@dataclass(frozen=True)
class Columns:
    columns: Annotated[list[str] | None, _columns(metavar="A,B", help="Judge only these.")] = None
    ignore: Annotated[list[str] | None, _columns(metavar="A,B", help="Leave these out.")] = None
    by: Annotated[
        list[str] | None, _columns(metavar="A,B", help="Judge each row within its group.")
    ] = None
    role: Annotated[
        list[str] | None,
        _columns(
            metavar="NAME=ROLE",
            help="numeric, count, code, angle, category, date, time, identifier or text.",
        ),
    ] = None
    valid: Annotated[
        list[str] | None, _columns(metavar="NAME=LOW:HIGH", help="Values outside are errors.")
    ] = None
    rule: Annotated[
        list[str] | None, _columns(metavar="SQL", help='What every row must meet: "end >= start".')
    ] = None
    time: Annotated[
        str | None, _columns(metavar="COLUMN", help="The running time, or none; else inferred.")
    ] = None
    entity: Annotated[
        str | None, _columns(metavar="A,B", help="What the time runs within, or none.")
    ] = None
    key: Annotated[str | None, _columns(metavar="A,B", help="What tells rows apart, or none.")] = (
        None
    )


@dataclass(frozen=True)
class Tuning:
    param: Annotated[
        list[str] | None, _method(metavar="KEY=VALUE", help="A parameter of the method.")
    ] = None
    top: Annotated[int | None, _method(help="Flag this many rows, strangest first.")] = None
    contamination: Annotated[float | None, _method(help="Flag this share of rows, 0 to 0.5.")] = (
        None
    )
    threshold: Annotated[
        str | None, _method(help="Flag scores above a number, or name a rule.")
    ] = None
    alpha: Annotated[float | None, _method(help="The method's alpha; higher flags more.")] = None
    scale: Annotated[str | None, _method(help="auto, robust or none.")] = None

    def params(self) -> dict[str, Any]:
        params = {key: parse_value(text) for key, text in pairs("--param", self.param).items()}
        named = {name: value for name, value in vars(self).items() if name != "param"}
        if self.threshold is not None:
            named["threshold"] = parse_value(self.threshold)
        return params | {name: value for name, value in named.items() if value is not None}


def complete_method(start: str) -> list[str]:
    return [name for name in METHODS if name.startswith(start)]


MethodName = Annotated[
    str,
    _method(
        "--method",
        "-m",
        help="auto, unless you pick one from 'oddrow methods'.",
        autocompletion=complete_method,
    ),
]


def make_plan(method: str, tuning: Tuning, columns: Columns, reading: Reading) -> "Plan":
    from oddrow.scans.plan import Plan

    roles, valid = pairs("--role", columns.role), pairs("--valid", columns.valid)
    chosen = columns.columns, columns.ignore, columns.by
    structure = {"time": columns.time, "entity": columns.entity, "key": columns.key}
    params = tuning.params() | {name: given for name, given in structure.items() if given}
    return Plan(method, params, *chosen, roles, valid, reading.options(), rules=columns.rule or ())


def pairs(option: str, given: list[str] | None) -> dict[str, str]:
    for text in given or ():
        if "=" not in text:
            raise InputError(f"{option} {text} has no '='; write it as NAME=VALUE.")
    return {
        key.strip(): value.strip()
        for key, _, value in (text.rpartition("=") for text in given or ())
    }


def parse_value(text: str) -> Any:
    """A number, true, false, none, a range such as 10..50 (both ends included), or else text."""
    if ends := re.fullmatch(r"(\d+)\.\.(\d+)", text):
        return range(int(ends[1]), int(ends[2]) + 1)
    words = {"true": True, "false": False, "none": None, "inf": float("inf")}
    try:
        return words[text.lower()] if text.lower() in words else ast.literal_eval(text)
    except (ValueError, SyntaxError):
        return text


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer the fields of each dataclass parameter as options, and gather them on the call."""
    own = inspect.signature(command).parameters
    groups = {
        name: inspect.signature(each.annotation).parameters
        for name, each in own.items()
        if isinstance(each.annotation, type) and is_dataclass(each.annotation)
    }

    @functools.wraps(command)
    def gathered(**given: Any) -> None:
        for name, members in groups.items():
            given[name] = own[name].annotation(**{member: given.pop(member) for member in members})
        command(**given)

    flat = [
        member.replace(kind=inspect.Parameter.KEYWORD_ONLY)
        for name, each in own.items()
        for member in (groups[name].values() if name in groups else [each])
    ]
    vars(gathered)["__signature__"] = inspect.Signature(flat)
    gathered.__annotations__ = {member.name: member.annotation for member in flat}
    return gathered
