"""The error that users are meant to read."""


class InputError(ValueError):
    """Bad data or a bad option. The message is one line: the cause, then the remedy.

    Examples
    --------
    >>> import oddrow
    >>> oddrow.scan([1, 2, 3], "lfo")
    Traceback (most recent call last):
    oddrow.errors.InputError: There is no method 'lfo'; did you mean lof?
    """
