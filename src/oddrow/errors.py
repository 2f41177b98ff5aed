"""The error that users are meant to read."""


class InputError(ValueError):
    """Bad data or a bad option. The message is one line: the cause, then the remedy."""
