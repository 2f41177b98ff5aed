"""A small made-up table of shop orders to try oddrow on."""

from pathlib import Path


def sample_path() -> Path:
    """The bundled CSV file: 600 made-up orders, with six planted errors and one real giant.

    Returns
    -------
    pathlib.Path

    Examples
    --------
    >>> import oddrow
    >>> oddrow.sample_path().name
    'orders.csv'
    """
    return Path(__file__).with_name("orders.csv")
