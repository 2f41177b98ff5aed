"""A forked child inherits Polars' thread pool but not its threads, and would wait for ever."""

import os
import threading
from functools import cache

import polars as pl

_PROBE_SECONDS = 5.0
_IMPORTED_IN = os.getpid()


def check_not_stranded() -> None:
    if os.getpid() != _IMPORTED_IN and not _polars_answers(os.getpid()):
        raise RuntimeError(
            "Polars cannot read tables in a process that was forked after it had been used; "
            "start workers with multiprocessing.get_context('spawn')."
        )


@cache
def _polars_answers(process: int) -> bool:
    """Polars does not say whether its pool was started before the fork, so give it some work."""
    # One column alone would be worked on in the calling thread.
    query = pl.LazyFrame({"a": [process], "b": [process]}).select(pl.all() + 1)
    probe = threading.Thread(target=query.collect, daemon=True)
    probe.start()
    probe.join(_PROBE_SECONDS)
    return not probe.is_alive()
