import oddrow


def depths(rng, **cells):
    written = [f"{each:.1f}" for each in rng.uniform(20, 40, 150)]
    for row, cell in cells.items():
        written[int(row[1:])] = cell
    return {"depth": written}


def test_an_unreadable_cell_flags_its_row(rng):
    findings = oddrow.scan(depths(rng, _3="3l.5", _8="<20")).explain()
    assert {each.row: each.verdict for each in findings} == {3: "likely_error", 8: "unclear"}


def test_so_it_does_under_a_model_that_saw_none(rng):
    model = oddrow.scan(depths(rng)).detector
    assert oddrow.score({"depth": ["30.1", "3O.2"]}, model).flagged.tolist() == [False, True]


def test_many_are_one_fault(rng):
    result = oddrow.scan(depths(rng, **{f"_{row}": "dry" for row in range(20)}))
    assert [(each.kind, each.count) for each in result.faults] == [("unreadable", 20)]
    assert not result.flagged.any()


def test_a_span_or_a_remark_is_no_error(rng):
    findings = oddrow.scan(depths(rng, _3="25-30", _8="about 30", _9="31.5*")).explain()
    assert {each.row: each.verdict for each in findings} == dict.fromkeys([3, 8, 9], "unclear")


def test_a_house_may_be_number_15a():
    numbers = [*map(str, range(1, 60)), "15A", "7b"]
    assert not oddrow.scan({"house_number": numbers}).faults
    assert oddrow.scan({"depth": numbers}).faults
