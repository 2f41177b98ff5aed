"""Databases are read, whole or in batches, and never written.

PostgreSQL is tested where ODDROW_TEST_POSTGRESQL is set, on the server that the variables PGPORT,
PGUSER and PGPASSWORD describe: `ODDROW_TEST_POSTGRESQL=1 pg_virtualenv -t make test`.
"""

import os
import sqlite3
import sys
import uuid
import zipfile
from contextlib import closing, contextmanager
from functools import partial
from typing import NamedTuple

import duckdb
import numpy as np
import psycopg
import pytest
from command import oddrow_command
from polars.testing import assert_frame_equal

import oddrow
from oddrow import InputError
from oddrow.support.passwords import split_password, without_password
from oddrow.table.load import load_table

SIZES = np.random.default_rng(0).normal(50, 5, 1500).round(1)
SIZES[1234] = 5000
PASSWORD = "s3cr@t/w#rd"


class Database(NamedTuple):
    address: str
    connect: object

    def run(self, statement):
        with closing(self.connect()) as connection:
            cursor = connection.execute(statement)
            rows = cursor.fetchall() if cursor.description else None
            connection.commit()
        return rows


@contextmanager
def on_postgresql():
    if not os.environ.get("ODDROW_TEST_POSTGRESQL"):
        pytest.skip("needs a PostgreSQL server")
    name = f"oddrow_{uuid.uuid4().hex}"
    with psycopg.connect(host="127.0.0.1", autocommit=True) as server:
        server.execute(f"CREATE ROLE {name} LOGIN PASSWORD '{PASSWORD}'")
        server.execute(f"CREATE DATABASE {name} OWNER {name}")
        settings = {"host": "127.0.0.1", "user": name, "password": PASSWORD, "dbname": name}
        url = f"postgresql://{name}:{PASSWORD}@127.0.0.1:{server.info.port}/{name}"
        yield Database(url, partial(psycopg.connect, **settings))
        server.execute(f"DROP DATABASE {name}")
        server.execute(f"DROP ROLE {name}")


def filled(database):
    rows = ", ".join(f"({at}, {size}, 'shop {at % 3}')" for at, size in enumerate(SIZES))
    database.run('CREATE TABLE "Sales 24" (id INTEGER, size NUMERIC(6, 1), shop TEXT)')
    database.run(f'INSERT INTO "Sales 24" VALUES {rows}')
    return database


@pytest.fixture
def postgresql():
    with on_postgresql() as database:
        yield filled(database)


@pytest.fixture(params=["sqlite", "duckdb", "postgresql"])
def database(request, tmp_path):
    if request.param == "postgresql":
        return request.getfixturevalue("postgresql")
    path, library = str(tmp_path / "shop #1.data"), {"sqlite": sqlite3, "duckdb": duckdb}
    return filled(Database(path, partial(library[request.param].connect, path)))


def test_a_lone_table_needs_no_name_and_several_do(database):
    assert oddrow.scan(database.address, "mad", top=1).flagged_rows.tolist() == [1234]
    database.run("CREATE TABLE staff (age INTEGER)")
    for table, cause in [
        (None, "several tables.*Sales 24"),
        ("x; --", "no one"),
        ("staff", "no rows"),
    ]:
        with pytest.raises(InputError, match=cause):
            oddrow.scan(database.address, table=table)
    named = oddrow.scan(database.address, "mad", table="sales 24")
    assert named.table.values["size"].to_list() == SIZES.tolist()
    query = 'SELECT size, size FROM "Sales 24" WHERE id < 40'
    assert oddrow.scan(database.address, "mad", query=query).table.raw.shape == (40, 2)


@pytest.mark.parametrize(
    "query",
    [
        'DELETE FROM "Sales 24" RETURNING id',
        'SELECT 1; COMMIT; SET TRANSACTION READ WRITE; DELETE FROM "Sales 24"; COMMIT',
        'WITH gone AS (DELETE FROM "Sales 24" RETURNING id) SELECT * FROM gone',
        "VACUUM INTO '{copy}'",
        "COPY \"Sales 24\" TO '{copy}'",
        "SELEC 1",
    ],
)
def test_a_query_cannot_write(database, query, tmp_path):
    with pytest.raises(InputError, match="cannot be read") as refusal:
        oddrow.scan(database.address, query=query.format(copy=tmp_path / "copy"))
    assert "\n" not in str(refusal.value)
    assert database.run('SELECT count(*) FROM "Sales 24"') == [(len(SIZES),)]
    assert not (tmp_path / "copy").exists()


def test_batches_give_the_same_answer(database, monkeypatch):
    monkeypatch.setattr("oddrow.table.formats.connections.BATCH_ROWS", 400)
    whole = oddrow.scan(database.address, "mad")
    batched = oddrow.score(database.address, whole.detector, memory="200kB")
    assert "batches" in batched.notes[-1]
    assert_frame_equal(batched.to_frame(), whole.to_frame())
    assert batched.review().origin == whole.review().origin
    assert oddrow.scan(database.address, "mad", memory="200kB", top=1).flagged_rows == [1234]


def test_clean_writes_a_file_and_leaves_the_database(database, tmp_path):
    database.run("CREATE TABLE staff (age INTEGER)")
    made = oddrow.scan(database.address, "mad", table="Sales 24").review().drop(1234)
    for output in (database.address, tmp_path / "new.db"):
        with pytest.raises(InputError, match=r"is an input|never writes|unknown extension"):
            oddrow.clean(database.address, made, output)
    oddrow.clean(database.address, made, tmp_path / "out.csv")
    assert load_table(tmp_path / "out.csv").values["size"].to_list() == [*np.delete(SIZES, 1234)]
    assert database.run('SELECT count(*) FROM "Sales 24"') == [(len(SIZES),)]
    query = 'SELECT size FROM "Sales 24" ORDER BY id'
    result = oddrow.scan(database.address, "mad", query=query)
    assert oddrow.clean(database.address, result.review().drop(0), query=query).frame.width == 1


def test_the_types_of_duckdb(tmp_path):
    with duckdb.connect(path := tmp_path / "t.db") as connection:
        connection.sql("""CREATE TABLE t AS SELECT n * 1.5 AS size, 'a'::ENUM('a') AS kind,
            {'zip': n} AS home, uuid() AS key, INTERVAL 30 HOUR AS took,
            if(n = 1, 'infinity', '2024-03-01')::DATE AS until,
            if(n = 1, '-infinity', '2024-03-01')::TIMESTAMPTZ AS since FROM range(3) r(n)""")
    raw = oddrow.scan(path, "mad").to_frame()
    assert raw.select("size", "kind", "home.zip").row(1) == (1.5, "a", 1)
    assert raw["took"].dt.total_hours().to_list() == [30] * 3
    assert raw["until"].dt.year().to_list() == [2024, 9999, 2024]
    assert raw["since"].dt.year().to_list() == [2024, 1, 2024]


def test_the_types_of_postgresql(postgresql):
    query = """SELECT DATE '2024-03-01' + n AS day, TIMESTAMPTZ '2024-03-01 12:00+05:30' AS seen,
        n * INTERVAL '30 hours' AS took, n * 1.125 AS price, n > 1 AS ok, ARRAY[n] AS list,
        '{"a": 1}'::jsonb AS extra, gen_random_uuid() AS key, 'x'::bytea AS raw
        FROM generate_series(1, 5) n;"""
    table = oddrow.scan(postgresql.address, "mad", query=query).table
    day, seen, *others = table.values.row(0)[:5]
    assert table.column("day").show(day) == "2024-03-02"
    assert table.column("day").show(seen) == "2024-03-01 06:30:00"
    assert others == [30 * 3600, 1.125, "false"]


def test_the_password_reaches_nothing_that_is_shown_or_stored(postgresql, tmp_path):
    url, outputs = postgresql.address, ["--report", "report.html", "--output", "rows.csv"]
    runs = [
        oddrow_command(*each, cwd=tmp_path)
        for each in (
            ["fit", url, "--method", "mad", "--model", "model", *outputs],
            ["scan", url.replace(PASSWORD, f"{PASSWORD}x")],
            ["scan", "a.csv", url],
        )
    ]
    assert [each.returncode for each in runs] == [0, 2, 2]
    assert "authentication failed" in runs[1].stderr
    result = oddrow.scan(url, "mad")
    shown = [each.stdout + each.stderr for each in runs]
    shown += [(tmp_path / name).read_text() for name in outputs[1::2]]
    shown += [result.to_html(), repr(result.table), str(result.review().to_dict())]
    with zipfile.ZipFile(tmp_path / "model") as model:
        shown += [str(model.read(name)) for name in model.namelist()]
    assert not any("s3cr" in text or "w#rd" in text for text in shown)


@pytest.mark.parametrize(
    ("url", "bare", "password"),
    [
        ("postgres://me:a%40b@db/x", "postgres://me@db/x", "a@b"),
        (
            "postgres://me:a@b/c:d@db:5/x?sslmode=require",
            "postgres://me@db:5/x?sslmode=require",
            "a@b/c:d",
        ),
        ("postgres://me:a?b=c@db/x", "postgres://me@db/x", "a?b=c"),
        ("postgres://me:12/x?a=b@db/x", "postgres://me@db/x", "12/x?a=b"),
        ("postgres://db:5/x?user=me@firm&password=a", "postgres://db:5/x?user=me@firm", "a"),
        ("postgres://me@db:5/x", "postgres://me@db:5/x", None),
    ],
)
def test_passwords_in_urls(url, bare, password):
    assert split_password(url) == (bare, password)
    assert without_password(url) == bare


def test_an_address_without_its_scheme_is_refused_without_its_password():
    with pytest.raises(oddrow.InputError, match="me@db/x"):
        oddrow.scan("me:s3cret@db/x")


def test_refusals_name_the_cause(tmp_path, monkeypatch):
    duckdb.connect(path := tmp_path / "t.db").close()
    monkeypatch.setitem(sys.modules, "duckdb", None)
    for data, options, cause in [
        (path, {}, r'DuckDB database.*pip install "oddrow\[sources\]"'),
        ("other://me:secret@db/x", {}, "other://me@db/x is no URL of"),
        (f"sqlite:///{tmp_path}/absent.db", {}, "cannot be opened"),
        (oddrow.sample_path(), {"table": "t"}, "is no database"),
        ({"size": [1, 2]}, {"query": "SELECT 1"}, "is no database"),
    ]:
        with pytest.raises(InputError, match=cause):
            oddrow.scan(data, **options)
    assert list(tmp_path.iterdir()) == [path]


def test_blobs_stay_bytes(tmp_path):
    shop = filled(Database(path := str(tmp_path / "shop.db"), partial(sqlite3.connect, path)))
    query = """SELECT size, x'c801' AS photo FROM "Sales 24" LIMIT 20"""
    assert oddrow.scan(shop.address, "mad", query=query).to_frame()["photo"][0] == b"\xc8\x01"
