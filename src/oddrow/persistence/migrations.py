"""Every change to what a model file stores, as pure functions on its records.

A function takes the record of one class as one version wrote it, and returns what the next version
would have written, which may be a record of another class. The records in its fields have been
migrated already. It builds no object of the product, so that it stays true as those change.

A new field whose default suits old models needs no function.
"""

from collections.abc import Callable

from oddrow.persistence import first_default_scan
from oddrow.persistence.records import Record

VERSION = 2


def _index_without_tree(index: Record) -> Record:
    return index.without("splits")


def _without_unused_radius(model: Record) -> Record:
    return model.without("radius")


# For each earlier version, the function for each class that changed after it.
MIGRATIONS: dict[int, dict[str, Callable[[Record], Record]]] = {
    1: {
        "Auto": first_default_scan.as_checks,
        "LocalOutlierFactor": _without_unused_radius,
        "NeighborIndex": _index_without_tree,
    },
}


def migrate(record: Record, version: int) -> Record:
    """The record of a file of this version, as it would be written today."""
    for step in range(version, VERSION):
        if change := MIGRATIONS[step].get(record.name):
            record = change(record)
    return record
