"""From the long signature of a public function to the keywords that it hands on."""

from typing import Any


def handed_on(arguments: dict[str, Any], *kept: str) -> dict[str, Any]:
    """A function's `locals()` on entry, without those that it keeps, and with `**params` spread."""
    named = {name: value for name, value in arguments.items() if name not in (*kept, "params")}
    return named | dict(arguments.get("params", {}))
