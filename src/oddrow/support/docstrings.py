"""Docstrings that share entries, so that each parameter is described once."""

import inspect
import re
from collections.abc import Callable
from typing import Any, TypeVar

Documented = TypeVar("Documented")

# The sections of scikit-learn's docstrings, in their order. The summary has no heading.
SECTIONS = ("", "Parameters", "Attributes", "Returns", "Notes", "References", "Examples")
_HEADING = re.compile(r"^([A-Z][A-Za-z ]+)\n-{4,}\n", re.MULTILINE)
_ENTRY = re.compile(r"^(\S.*?)(?: :.*)?$(?:\n+ .*)*", re.MULTILINE)


def sections_of(documented: Any) -> dict[str, str]:
    parts = ["", *_HEADING.split(inspect.cleandoc(documented.__doc__ or ""))]
    return {heading: text.strip() for heading, text in zip(parts[::2], parts[1::2], strict=True)}


def entries_of(section: str) -> dict[str, str]:
    """The text of each name's entry. One entry may serve several names, with commas."""
    found = _ENTRY.finditer(section)
    return {name.lstrip("*"): entry[0] for entry in found for name in entry[1].split(", ")}


def sharing_entries(*sources: Any) -> Callable[[Documented], Documented]:
    """Describe the parameters that a docstring leaves out as the first of `sources` to do so does.

    A class also lists the attributes of those sources that it inherits from.
    """

    def complete(documented: Any) -> Any:
        own = sections_of(documented)
        described = _first_entries("Parameters", [documented, *sources])
        names = [each for each in inspect.signature(documented).parameters if each in described]
        own["Parameters"] = "\n".join(dict.fromkeys(described[name] for name in names))
        family = [each for each in sources if each in getattr(documented, "__mro__", ())]
        attributes = _first_entries("Attributes", [documented, *family])
        own["Attributes"] = "\n".join(dict.fromkeys(attributes.values()))
        documented.__doc__ = "\n\n".join(
            f"{heading}\n{'-' * len(heading)}\n{own[heading]}".lstrip()
            for heading in dict.fromkeys((*SECTIONS, *own))
            if own.get(heading)
        )
        return documented

    return complete


def _first_entries(heading: str, sources: list[Any]) -> dict[str, str]:
    entries: dict[str, str] = {}
    for source in sources:
        for name, entry in entries_of(sections_of(source).get(heading, "")).items():
            entries.setdefault(name, entry)
    return entries
