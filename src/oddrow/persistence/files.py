"""Save, load and update a model file."""

import struct
import tokenize
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock

from oddrow.detectors.auto import Auto
from oddrow.detectors.base import UpdatableDetector
from oddrow.errors import InputError
from oddrow.persistence.archive import read_archive, write_archive
from oddrow.persistence.migrations import VERSION, migrate
from oddrow.persistence.objects import FITTED_SIGN, Builder, to_record
from oddrow.persistence.records import decode, encode
from oddrow.support.files import PathLike, atomic_write

_SIGNS_OF_DAMAGE = (
    ArithmeticError,
    AttributeError,
    EOFError,
    LookupError,
    OSError,
    RuntimeError,
    TypeError,
    ValueError,
    struct.error,
    tokenize.TokenError,
    zipfile.BadZipFile,
    zlib.error,
)


def save(detector: Any, path: PathLike) -> None:
    """Write a fitted detector to one file, whole or not at all.

    Some models hold training rows, so treat the file as you would the data.

    Parameters
    ----------
    detector : Detector
        One of oddrow's own, fitted; such as the `detector` of a scan. A subclass of yours, a
        function given as `metric`, and a `LocalOutlierFactor` that fell back on scikit-learn's
        search have to be pickled instead. A generator given as `random_state` is stored as None.
    path : path
        The file, by custom NAME.oddrow.

    Examples
    --------
    >>> import oddrow
    >>> oddrow.save(oddrow.MAD().fit([10, 11, 12, 13]), "sizes.oddrow")
    >>> oddrow.score([12, 95], "sizes.oddrow").flagged.tolist()
    [False, True]
    """
    if not hasattr(detector, FITTED_SIGN):
        raise InputError(
            f"This {type(detector).__name__} is not a fitted detector; call fit first, "
            "or save the `detector` of a scan's result."
        )
    try:
        record = to_record(detector)
        # What could not be loaded must not replace a file that can.
        Builder().detector(record)
    except InputError:
        raise
    except (KeyError, ValueError) as error:
        raise InputError(
            f"A model file cannot hold this {type(detector).__name__} ({error}); "
            "pickle it yourself."
        ) from error
    with atomic_write(path) as stream:
        write_archive(stream, *encode(record))


def load(path: PathLike) -> Any:
    """Read a detector that `save` or `oddrow fit` wrote. No code from the file is run.

    Parameters
    ----------
    path : path
        A model file of this or any earlier version. A damaged one raises `InputError`.

    Returns
    -------
    Detector

    Examples
    --------
    >>> import oddrow
    >>> oddrow.save(oddrow.MAD().fit([10, 11, 12, 13]), "sizes.oddrow")
    >>> oddrow.load("sizes.oddrow").predict([12, 95]).tolist()
    [1, -1]
    """
    _check_exists(path)
    with Path(path).open("rb") as stream:
        try:
            version, entries, arrays = read_archive(stream, str(path))
            record = decode(entries, arrays, lambda each: migrate(each, version))
            return Builder(fills_defaults=version < VERSION).detector(record)
        except InputError:
            raise
        except _SIGNS_OF_DAMAGE as error:
            cause = " ".join(str(error).split())[:100] or "it ends early"
            cause = f"{cause} is unknown or missing" if isinstance(error, KeyError) else cause
            raise InputError(
                f"{path} is damaged or is not an oddrow model ({cause}); "
                "restore it from a copy, or fit it again."
            ) from None


def model_lock(path: PathLike) -> FileLock:
    """Writers of one model take turns. Readers need no lock, since a file is replaced whole."""
    target = Path(path).resolve()
    return FileLock(target.with_name(f".{target.name}.lock"))


@contextmanager
def updating(path: PathLike) -> Iterator[UpdatableDetector | Auto]:
    """Load a model under its lock, and save it again if the block finishes."""
    _check_exists(path)
    with model_lock(path):
        detector = load(path)
        if not isinstance(detector, UpdatableDetector | Auto):
            raise InputError(
                f"{type(detector).__name__} cannot absorb new rows and needs a refit: run `oddrow "
                "fit` on all the rows, or use auto, cbod, tod, hdoutliers, zscore or controlchart."
            )
        yield detector
        save(detector, path)


def _check_exists(path: PathLike) -> None:
    if not Path(path).is_file():
        raise InputError(f"There is no model file {str(path)!r}; make one with `oddrow fit`.")
