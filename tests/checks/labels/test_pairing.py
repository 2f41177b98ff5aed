import numpy as np

import oddrow


def test_values_that_otherwise_never_meet(rng):
    role = rng.choice(["bull", "cow", "calf"], 4000)
    sex = np.where(role == "calf", rng.choice(["m", "f"], 4000), np.where(role == "bull", "m", "f"))
    role[9], sex[9] = "cow", "m"
    (finding,) = oddrow.scan({"role": role, "sex": sex}).explain()
    assert (finding.row, set(finding.columns)) == (9, {"role", "sex"})
    assert (finding.verdict, finding.suggestions) == ("likely_error", {})
    assert "only 1 of the" in finding.reason


def test_a_rare_yes_beside_a_shared_code_is_no_error(rng):
    smokes = rng.choice([0, 2], 1200)
    vapes = smokes.copy()
    asked = np.flatnonzero(smokes == 0)
    smokes[asked[:3]], vapes[asked[3]] = 1, 1
    findings = oddrow.scan({"smokes": smokes, "vapes": vapes, "age": rng.random(1200)}).explain()
    assert not any(each.verdict == "likely_error" or each.suggestions for each in findings)


def test_clean_categories_of_which_one_decides_another_are_quiet(rng):
    shop = rng.choice(12, 3000, p=rng.dirichlet(np.full(12, 3)))
    table = {"shop": [f"s{each}" for each in shop], "region": [f"r{each // 4}" for each in shop]}
    assert not oddrow.scan(table | {"paid": rng.choice(["cash", "card"], 3000)}).flagged.any()
