"""Keep the password in a database's URL out of everything that is shown or stored."""

import re
from urllib.parse import unquote

# People leave @, / and ? in a password unescaped, so it runs to the last @ before any parameters,
# or else to the first @, unless it looks like a port and no host and path follow that @.
_IN_USER = re.compile(
    r"(?P<before>\w\w:[/\\]+[^:/\s]*):"
    r"(?P<password>(?:(?!\?\w+=).)*|(?!\d+[/?])[^@]*|[^@]*(?=@[^?&@]*/))(?=@)",
    re.S,
)
_WITHOUT_SCHEME = re.compile(r"^([A-Za-z][\w.-]+):(?![/\\])\S*(?=@)")
_IN_SETTINGS = re.compile(r"(?<=[?&\s])password=(?P<password>'[^']*'|[^&\s]*)&?", re.IGNORECASE)
_OTHER_SECRETS = re.compile(r"\b\w*(?:password|pwd|secret)=(?:'[^']*'|[^&\s]*)&?", re.IGNORECASE)


def split_password(url: str) -> tuple[str, str | None]:
    """The URL without its password, and the password."""
    found = _IN_SETTINGS.search(url) or _IN_USER.search(url)
    if found is None:
        return url, None
    return _IN_SETTINGS.sub("", _IN_USER.sub(r"\g<before>", url)).rstrip("?&"), unquote(
        found["password"]
    )


def without_password(text: str) -> str:
    bare = _OTHER_SECRETS.sub("", _IN_USER.sub(r"\g<before>", _WITHOUT_SCHEME.sub(r"\1", text)))
    return text if bare == text else bare.rstrip("?&")
