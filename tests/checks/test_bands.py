from itertools import product

import numpy as np
import pytest

import oddrow
from oddrow.checks import scan
from oddrow.checks.bands.check import Bands
from oddrow.kernels.segments import cheapest_states


@pytest.fixture(params=[0, 1])
def rng(request):
    return np.random.default_rng(request.param)


@pytest.fixture
def no_other_check(monkeypatch):
    monkeypatch.setattr(scan, "CHECKS", (Bands,))


def people(rng, rows=300):
    age = rng.integers(18, 80, rows)
    group = np.array(["young", "middle", "old"])[np.digitize(age, [35, 60])]
    return {"age": age, "group": group, "pay": rng.normal(50, 9, rows).round(1)}


def test_the_cheapest_states_match_a_full_search(rng):
    for costs, entries in zip(rng.random((20, 6, 3)), rng.random((20, 3)), strict=True):

        def cost_of(path, costs=costs, entries=entries):
            changes = np.array(path[1:])[np.diff(path) != 0]
            return costs[np.arange(6), path].sum() + entries[changes].sum()

        states = np.empty(6, np.int64)
        total = cheapest_states(costs.copy(), entries, states)
        assert total == pytest.approx(min(map(cost_of, product(range(3), repeat=6))))
        assert total == pytest.approx(cost_of(states))


def test_a_label_just_past_its_threshold_names_both_cells(rng, no_other_check):
    table = people(rng)
    table["age"][5], table["group"][5] = 39, "young"
    (finding,) = oddrow.scan(table).explain()
    assert (finding.row, set(finding.columns[:2]), finding.suggestions) == (5, {"age", "group"}, {})
    words = finding.reason.split()
    low, high = (int(words[words.index(word) + 1]) for word in ("from", "to"))
    inside = table["group"][(table["age"] >= low) & (table["age"] <= high)]
    assert f"{np.sum(inside == 'middle')} of the {len(inside)} rows with age" in finding.reason


def test_two_numbers_that_agree_give_the_true_label(rng):
    animal = rng.integers(0, 40, 400)
    birth, length = rng.permutation(40) * 0.1 + 2, rng.permutation(40) + 30.5
    diet = rng.choice(["hay", "grain", "mixed"], 40)[animal]
    truth, diet[9] = diet[9], "hay" if diet[9] != "hay" else "grain"
    table = {"birth_weight": birth[animal], "birth_length": length[animal], "diet": diet}
    (finding,) = oddrow.scan(table | {"feed": rng.normal(9, 1, 400)}).explain()
    assert (finding.row, finding.verdict, finding.suggestions) == (
        9,
        "likely_error",
        {"diet": truth},
    )


def test_a_label_that_two_numbers_decide_together(rng, no_other_check):
    width, depth = rng.uniform(0, 10, (2, 900)).round(1)
    width[3], depth[3] = 8, 8
    shape = np.where(width < 5, "narrow", np.where(depth < 5, "flat", "deep"))
    shape[3] = "flat"
    (finding,) = oddrow.scan({"width": width, "depth": depth, "shape": shape}).explain()
    assert (finding.row, set(finding.columns)) == (3, {"shape", "width", "depth"})


@pytest.mark.parametrize("apart", [0, 2, 4, 5, 6])
def test_classes_that_overlap_are_let_be(apart, rng, no_other_check):
    flags = 0
    for rows in [100, 300, 1000] * 10:
        kind = rng.integers(0, 2, rows)
        table = {"kind": np.array(["a", "b"])[kind], "size": rng.normal(apart * kind).round(2)}
        flags += oddrow.scan(table).flagged.sum()
    assert flags / 30 < 0.25


def test_a_saved_model_judges_new_rows(rng, tmp_path):
    oddrow.save(oddrow.scan(people(rng)).detector, tmp_path / "model.oddrow")
    later = people(rng, 50)
    later["age"][4], later["group"][4] = 47, "old"
    (finding,) = oddrow.score(later, tmp_path / "model.oddrow").explain()
    assert finding.row == 4


def test_a_new_subject_between_two_known_ones_is_not_judged(rng):
    start = np.repeat(np.arange(0.5, 60), 6)
    arm = np.repeat(rng.choice(["drug", "placebo"], 60), 6)
    model = oddrow.scan({"start": start, "arm": arm, "level": rng.normal(size=360)}).detector
    later = {"start": np.arange(1.0, 59), "arm": ["drug"] * 58, "level": np.zeros(58)}
    assert not oddrow.score(later, model).flagged.any()


def test_a_wrong_label_does_not_get_its_number_mended(rng):
    day = rng.integers(0, 7, 700)
    names = np.array(["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"])[day]
    day[6], names[6] = 1, "Sat"
    (finding,) = oddrow.scan({"weekday": names, "number": day + 1}).explain()
    assert (finding.row, set(finding.columns), finding.suggestions) == (
        6,
        {"weekday", "number"},
        {},
    )
