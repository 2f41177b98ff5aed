"""A table, or the answer to a query, from a database file or URL."""

import hashlib
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from urllib.parse import unquote

import polars as pl

from oddrow.errors import InputError
from oddrow.support.passwords import without_password
from oddrow.table.formats.connections import CONNECTIONS, Connection
from oddrow.table.formats.joining import join
from oddrow.table.formats.quoting import quoted
from oddrow.table.formats.sniffing import binary_format
from oddrow.table.model import Format, RawTable, Source
from oddrow.table.names import list_names
from oddrow.table.options import ReadOptions
from oddrow.table.text import as_text

DATABASES = tuple(CONNECTIONS)
# SQLAlchemy's URLs name a driver too, as in postgresql+psycopg2://.
_URL = re.compile(r"([A-Za-z]\w+)(?:\+\w+)?://(.*)", re.DOTALL)
_SCHEMES: dict[str, Format] = {"postgres": "postgresql", **{each: each for each in DATABASES}}


@dataclass
class Database:
    """`source` says what was read, and is complete once the last batch has come."""

    source: Source
    address: str = field(repr=False)

    @classmethod
    def at_url(cls, text: str) -> "Database | None":
        if not (url := _URL.match(text)):
            return None
        format, name = _SCHEMES.get(url[1].lower()), without_password(text)
        if format is None:
            raise InputError(
                f"{name[:200]} is no URL of PostgreSQL, SQLite or DuckDB; save the table to a "
                "file, or give it as a data frame."
            )
        if format == "postgresql":
            return cls(Source(name, format), f"postgresql://{url[2]}")
        path = Path(unquote(url[2]).removeprefix("/")).expanduser()
        return cls(Source(str(path), format, path), str(path))

    def read(self, options: ReadOptions) -> RawTable:
        return self.joined([*self.batches(options)])

    def joined(self, batches: list[RawTable]) -> RawTable:
        return replace(join(batches), source=self.source)

    def batches(self, options: ReadOptions) -> Iterator[RawTable]:
        """One statement yields all of them, so that they show the database at one moment.

        A database is known by the rows that it gave, as its other tables may change.
        """
        digest = hashlib.sha256()
        with CONNECTIONS[self.source.format](self.address, self.source.name) as connection:
            table = None if options.query else self._choose_table(connection, options.table)
            query = options.query or f"SELECT * FROM {'.'.join(map(quoted, table or ()))}"
            for batch in connection.batches(query):
                digest.update(pl.DataFrame([*map(as_text, batch.cells)]).write_csv().encode())
                yield batch
        chosen = ".".join(table) if table else None
        self.source = replace(self.source, digest=digest.hexdigest(), table=chosen)

    def _choose_table(self, connection: Connection, wanted: str | None) -> tuple[str, ...]:
        """A name is looked up among the database's own, and so is never run as SQL."""
        tables, views = connection.tables()
        known = {".".join(each): each for each in tables + views}
        if wanted is None and len(lone := tables or views) == 1:
            return lone[0]
        if wanted in known:
            return known[wanted]
        folded = (wanted or "").lower()
        alike = [each for name, each in known.items() if folded in (name.lower(), each[-1].lower())]
        if len(alike) == 1:
            return alike[0]
        if not known:
            raise InputError(f"{self.source.name} holds no tables; check its name.")
        problem = "holds several tables" if wanted is None else f"has no one table {wanted!r}"
        raise InputError(
            f"{self.source.name} {problem}; give --table one of {list_names(known)}, or --query."
        )


def find_database(data: object) -> Database | None:
    if not isinstance(data, str | os.PathLike):
        return None
    if database := Database.at_url(str(data)):
        return database
    if not os.path.isfile(path := Path(data).expanduser()):  # noqa: PTH113 (a long name is no error)
        return None
    with path.open("rb") as stream:
        format = binary_format(stream.read(32))
    return Database(Source(str(path), format, path), str(path)) if format in DATABASES else None
