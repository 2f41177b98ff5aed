"""Read-only connections to the databases that can be read."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType, TracebackType
from typing import Any, Self

from oddrow.errors import InputError
from oddrow.support.extras import import_extra
from oddrow.support.passwords import split_password
from oddrow.table.formats.frames import raw_from_memory, raw_from_rows
from oddrow.table.model import Format, RawTable

BATCH_ROWS = 10_000
CONNECT_SECONDS = 15

Names = list[tuple[str, ...]]


class Connection(ABC):
    """In its `with` block, the library's errors become one line that names the database."""

    # Gives a row for each table: whether it is a view, then the parts of its name.
    listing = (
        "SELECT table_type = 'VIEW', table_schema, table_name FROM information_schema.tables "
        "WHERE table_schema NOT IN ('pg_catalog', 'information_schema') ORDER BY 2, 3"
    )

    def __init__(self, address: str, name: str) -> None:
        self.name, self.library = name, self._library(name)
        try:
            self.connection = self._connect(address)
        except self.library.Error as error:
            raise self._refusal("cannot be opened", error) from None

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self.connection.close()
        # Arrow passes on as OSError what goes wrong in the middle of a stream.
        if isinstance(error, self.library.Error | OSError):
            raise self._refusal("cannot be read", error) from None

    def tables(self) -> tuple[Names, Names]:
        """The tables, and the views."""
        rows = self.connection.execute(self.listing).fetchall()
        return [row[1:] for row in rows if not row[0]], [row[1:] for row in rows if row[0]]

    def batches(self, query: str) -> Iterator[RawTable]:
        """At least one, which is empty if there are no rows."""
        cursor = self._cursor()
        cursor.execute(query)
        names = [column[0] for column in cursor.description or ()]
        yield raw_from_rows(names, cursor.fetchmany(BATCH_ROWS))
        while rows := cursor.fetchmany(BATCH_ROWS):
            yield raw_from_rows(names, rows)

    def _cursor(self) -> Any:
        return self.connection.cursor()

    def _refusal(self, problem: str, error: BaseException) -> InputError:
        cause = str(error).strip().partition("\n")[0][:200].rstrip(".")
        return InputError(f"{self.name} {problem}: {cause}.")

    @abstractmethod
    def _library(self, name: str) -> ModuleType: ...

    @abstractmethod
    def _connect(self, address: str) -> Any: ...


class SQLite(Connection):
    listing = (
        "SELECT type = 'view', name FROM sqlite_master "
        "WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*' ORDER BY name"
    )

    def _library(self, name: str) -> ModuleType:
        import sqlite3

        return sqlite3

    def _connect(self, address: str) -> Any:
        connection = self.library.connect(f"{Path(address).resolve().as_uri()}?mode=ro", uri=True)
        # ATTACH and VACUUM INTO would write other files, even from a read-only connection.
        connection.setlimit(self.library.SQLITE_LIMIT_ATTACHED, 0)
        return connection


class DuckDB(Connection):
    def _library(self, name: str) -> ModuleType:
        return import_extra("duckdb", "sources", f"{name} is a DuckDB database")

    def _connect(self, address: str) -> Any:
        # A view or a query could otherwise read and write other files, or fetch extensions.
        settings = {"enable_external_access": False, "lock_configuration": True}
        return self.library.connect(str(Path(address).resolve()), read_only=True, config=settings)

    def batches(self, query: str) -> Iterator[RawTable]:
        if (selected := self.connection.sql(query)) is None:
            raise InputError(f"{self.name} cannot be read: the query selects nothing.")
        reader = selected.to_arrow_reader(BATCH_ROWS)
        yield raw_from_memory(next(reader, None) or reader.schema.empty_table())
        yield from map(raw_from_memory, reader)


class PostgreSQL(Connection):
    # Unlike information_schema, this shows materialised views, and hides the partitions of a table.
    listing = (
        "SELECT relkind IN ('v', 'm'), nspname, relname FROM pg_class c "
        "JOIN pg_namespace n ON n.oid = relnamespace "
        "WHERE relkind IN ('r', 'p', 'f', 'v', 'm') AND NOT relispartition "
        "AND nspname !~ '^(pg_|information_schema$)' AND has_table_privilege(c.oid, 'SELECT') "
        "ORDER BY 2, 3"
    )

    def _library(self, name: str) -> ModuleType:
        return import_extra("psycopg", "sources", f"{name} is a PostgreSQL database")

    def _connect(self, address: str) -> Any:
        # Given apart, the password cannot appear in a complaint about the URL.
        url, password = split_password(address)
        settings = {"connect_timeout": CONNECT_SECONDS, "application_name": "oddrow"}
        settings |= self.library.conninfo.conninfo_to_dict(url, password=password)
        connection = self.library.connect(**settings)
        connection.read_only = True
        connection.execute("SET DateStyle = ISO; SET IntervalStyle = postgres")
        # Python's dates cannot hold 'infinity', and text is read just as well.
        for kind in ("date", "timestamp", "timestamptz", "time", "timetz"):
            connection.adapters.register_loader(kind, self.library.types.string.TextLoader)
        return connection

    def _cursor(self) -> Any:
        """A cursor on the server takes one SELECT, and sends only the rows that are fetched."""
        return self.connection.cursor("oddrow")


CONNECTIONS: dict[Format, type[Connection]] = {
    "sqlite": SQLite,
    "duckdb": DuckDB,
    "postgresql": PostgreSQL,
}
