import numpy as np
import pytest

import oddrow

PORTS = ["Rotterdam", "Antwerp", "Hamburg", "Valencia"]


def ports(rng, count=400):
    return {"port": rng.choice(PORTS, count).astype(object), "tons": rng.normal(90, 9, count)}


def misspelt(result):
    """The suggestion for each cell that a check of spelling blamed."""
    cells = ((each.row, cell) for each in result.explain() for cell in each.cells)
    return {row: cell.suggestion for row, cell in cells if "spelling" in cell.check}


@pytest.mark.parametrize("written", ["Hamubrg", "Hammburg", "Hambrg", "Hambirg"])
def test_a_slip_is_an_error_with_its_mend(written, rng):
    table = ports(rng)
    table["port"][5] = written
    result = oddrow.scan(table)
    assert misspelt(result) == {5: "Hamburg"}
    assert result.explain(5)[0].verdict == "likely_error"
    assert f"{(table['port'] == 'Hamburg').sum()} rows" in result.explain(5)[0].reason


def test_another_letter_may_make_another_word(rng):
    salts = rng.choice(["Nitrate", "Sulfate", "Chloride"], 600).astype(object)
    salts[5] = "Nitrite"
    (finding,) = oddrow.scan({"salt": salts}).explain()
    assert (finding.row, finding.verdict, finding.suggestions) == (5, "unclear", {})
    salts[:12] = "Nitrite"
    result = oddrow.scan({"salt": salts})
    assert [(each.kind, each.severity) for each in result.issues] == [("possible_spelling", "note")]


def test_among_names_that_lie_close_together_a_near_one_is_real(rng):
    names = [one + two for one in ("Har", "Mar", "Bar", "Wel") for two in ("low", "ton", "den")]
    names += [f"{one}{two}son" for one in "BDGJLP" for two in ("en", "an", "ol", "ick")]
    column = [*names, *["Johnson"] * 9, *["Miller"] * 30, *["Taylor"] * 30, "Johnston"]
    assert not misspelt(oddrow.scan({"surname": rng.permutation(column)}))


def test_a_slip_beside_a_wild_number_names_both_cells(rng):
    table = ports(rng)
    table["port"][5], table["tons"][5] = "Antwrep", 91_000
    assert {cell.column for cell in oddrow.scan(table).explain(5)[0].cells} == {"port", "tons"}


@pytest.mark.parametrize(
    ("common", "rare"),
    [
        ("male", "female"),
        ("grade a", "grade b"),
        ("Type 1", "Type 11"),
        ("apple", "apples"),
        ("Type VIII", "Type VII"),
    ],
)
def test_labels_that_differ_on_purpose_are_no_slips(common, rare):
    assert not misspelt(oddrow.scan({"kind": [common] * 90 + ["other"] * 60 + [rare]}))


@pytest.mark.parametrize("rows", [1, 4])
def test_a_near_name_with_its_own_company_is_real(rows, rng):
    money = {"Ireland": "euro", "Iceland": "krona", "Sweden": "krona", "Finland": "euro"}
    lands = ["Iceland"] * rows + rng.choice(["Ireland", "Sweden", "Finland"], 500).tolist()
    assert not misspelt(oddrow.scan({"land": lands, "money": [money[each] for each in lands]}))
    assert len(misspelt(oddrow.scan({"land": lands, "size": rng.random(len(lands))}))) == rows


def test_a_typo_that_many_rows_share_is_one_fault(rng):
    table = ports(rng)
    table["port"][:30] = "Valenica"
    result = oddrow.scan(table)
    (fault,) = result.faults
    assert (fault.column, fault.value, fault.rows) == ("port", "Valenica", tuple(range(30)))
    assert fault.remedy.values == ("Valencia",) * 30
    assert not misspelt(result)


def test_in_careless_text_even_short_codes_are_mended(rng):
    table = ports(rng, 600) | {"flag": rng.choice(["NL", "BE"], 600).astype(object)}
    table["cargo"] = rng.choice(["timber", "gravel"], 600).astype(object)
    for name in ("port", "cargo"):
        for row in range(0, 600, 12):
            word, at = table[name][row], rng.integers(1, 5)
            table[name][row] = word[:at] + word[at + 1 :]
    table["flag"][:15] = ["LN", "NLq", "BEE"] * 4 + ["DE"] * 3
    mends = {each.column: each for each in oddrow.scan(table).faults}
    assert mends["port"].rows == mends["cargo"].rows == tuple(range(0, 600, 12))
    assert mends["flag"].remedy.values == ("NL", "NL", "BE") * 4


def test_careless_columns_do_not_condemn_the_names_beside_them(rng):
    table = ports(rng, 600) | {"cargo": rng.choice(["timber", "gravel"], 600).astype(object)}
    for name in ("port", "cargo"):
        for row in range(0, 600, 12):
            word, at = table[name][row], rng.integers(1, 5)
            table[name][row] = word[:at] + word[at + 1 :]
    names = [f"{one}{two}son" for one in "BDGJLP" for two in ("en", "an", "ol", "ick")]
    table["clerk"] = rng.permutation(
        [*names * 20, *["Kelly"] * 59, *["Davis"] * 59, "Kelley", "Davies"]
    )
    result = oddrow.scan(table)
    assert {each.column for each in result.faults} == {"port", "cargo"}
    assert not any(misspelt(result).values())


def test_a_misspelt_word_in_free_text(rng):
    firms = [f"{number} Harbour Logistics" for number in range(200)]
    firms[17] = "17 Harbour Logsitics"
    (finding,) = oddrow.scan({"firm": firms}).explain()
    assert (finding.row, finding.suggestions) == (17, {})
    assert "'logsitics' is nearly 'logistics'" in finding.reason


def test_a_saved_model_knows_a_new_slip_alone_or_in_a_batch(rng, tmp_path):
    oddrow.save(oddrow.scan(ports(rng)).detector, tmp_path / "ports.oddrow")
    later = {"port": ["Antwerp", "Roterdam", "Bremen"], "tons": [90.0] * 3}
    batch = oddrow.score(later, tmp_path / "ports.oddrow")
    assert misspelt(batch) == {1: "Rotterdam"}
    alone = oddrow.score({name: each[1:2] for name, each in later.items()}, batch.detector)
    assert np.array_equal(alone.scores, batch.scores[1:2])


def test_in_careless_addresses_another_house_number_is_no_slip():
    streets = [f"{110 + at} {name} Road" for name in PORTS for at in range(5)]
    typos = [each.replace("Road", "Raod") for each in streets]
    result = oddrow.scan({"address": [*streets * 12, *typos, "101 Hamburg Road"]})
    assert result.faults[0].rows == tuple(range(240, 260))
