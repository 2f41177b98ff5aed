"""The part that each column plays."""

import numpy as np
import polars as pl
import pytest

from oddrow.errors import InputError
from oddrow.sample import sample_path
from oddrow.table.load import load_table

ROWS = 400
RNG = np.random.default_rng(0)
CASES = {
    "counter": (np.arange(ROWS), "identifier"),
    "counter with holes": (RNG.choice(ROWS + 30, ROWS, replace=False) + 1000, "identifier"),
    "account numbers": (RNG.integers(10**8, 10**9, ROWS), "identifier"),
    "long digits": ([str(10**19 + 7 * row) for row in range(ROWS)], "identifier"),
    "padded digits": ([f"{3 * row:06}" for row in range(ROWS)], "identifier"),
    "coded keys": ([f"ORD-{row}" for row in range(ROWS)], "identifier"),
    "broken run": (np.r_[np.arange(ROWS - 1), 2000], "numeric"),
    "distinct pay": (np.unique(RNG.normal(50_000, 9000, 2 * ROWS).astype(int))[:ROWS], "numeric"),
    "odometer": (100_000 + RNG.integers(1, 60, ROWS).cumsum(), "numeric"),
    "epoch seconds": (1_700_000_000 + np.arange(ROWS), "identifier"),
    "epoch minutes": (1_700_000_000 + 60 * np.arange(ROWS), "numeric"),
    "rating": (RNG.integers(1, 6, ROWS), "numeric"),
    "names": ([f"Shop {chr(65 + row % 26)}{'x' * (row // 26)}" for row in range(ROWS)], "text"),
    "zones": ([f"zone {code}" for code in RNG.integers(0, 90, ROWS)], "category"),
    "capped count": (RNG.choice(["1", "2", "3", "4", "5+"], ROWS), "category"),
    "versions": (RNG.choice(["1.2.10", "1.3.11", "2.1.12"], ROWS), "category"),
    "postcodes": (RNG.choice(["02134", "10001", "90210"], ROWS), "category"),
    "one value": ([7] * ROWS, "constant"),
    "all gaps": (["NA"] * ROWS, "text"),
}


@pytest.mark.parametrize("case", CASES)
def test_role_follows_the_values_in_any_order(case):
    cells, role = CASES[case]
    frame = pl.DataFrame({"v": cells, "other": np.linspace(0, 1, ROWS)})
    column = load_table(frame).column("v")
    assert column.role == role
    assert load_table(frame.sample(fraction=1, shuffle=True, seed=1)[:, ::-1]).column("v") == column


@pytest.mark.parametrize(
    ("name", "role"),
    [("x", "numeric"), ("paid", "numeric"), ("userId", "identifier"), ("No.", "identifier")],
)
def test_a_short_run_needs_a_telling_name(name, role):
    assert load_table({name: range(30), "v": np.linspace(0, 1, 30)}).column(name).role == role


def test_a_counter_is_scored_if_nothing_else_is():
    assert load_table(np.arange(60)).columns[0].role == "numeric"


def test_roles_can_be_overridden():
    roles = {"quantity": "category", "total": "identifier", "unit_price": "ignored"}
    table = load_table(sample_path(), roles=roles)
    assert {name: table.column(name).role for name in roles} == roles
    assert table.values["quantity"].dtype == pl.String
    assert not table.column("unit_price").is_scored
    assert load_table({"v": ["001", "020"]}, roles={"v": "numeric"}).values.rows() == [(1,), (20,)]


@pytest.mark.parametrize(
    ("roles", "cause"),
    [
        ({"nope": "text"}, "'nope'"),
        ({"total": "money"}, "not a role"),
        ({"region": "date"}, "No cell"),
    ],
)
def test_bad_overrides_are_refused(roles, cause):
    with pytest.raises(InputError, match=cause):
        load_table(sample_path(), roles=roles)
