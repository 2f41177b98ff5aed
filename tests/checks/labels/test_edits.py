import pytest

from oddrow.checks.labels.edits import edit_between, near_pairs


def naive_distance(one, other):
    if not one or not other:
        return len(one) + len(other)
    ways = [
        naive_distance(one[1:], other) + 1,
        naive_distance(one, other[1:]) + 1,
        naive_distance(one[1:], other[1:]) + (one[0] != other[0]),
    ]
    if len(one) > 1 and one[:2] == other[:2][::-1]:
        ways.append(naive_distance(one[2:], other[2:]) + 1)
    return min(ways)


def test_near_pairs_match_a_plain_recursion(rng):
    texts = ["".join(rng.choice(list("abé"), rng.integers(1, 5))) for _ in range(30)]
    expected = {
        (one, other, distance)
        for one in range(15)
        for other in range(15)
        if 0 < (distance := naive_distance(texts[one], texts[15 + other])) <= 2
    }
    assert set(near_pairs(texts[:15], texts[15:], 2)) == expected != set()


@pytest.mark.parametrize(
    ("written", "meant", "edit"),
    [
        ("old hrabor", "old harbor", ("swap", 6, "hrabor")),
        ("harrbor", "harbor", ("doubling", 6, "harrbor")),
        ("harbor", "harbour", ("inner", 7, "harbor")),
        ("arbor", "harbor", ("edge", 6, "arbor")),
        ("harber", "harbor", ("replacement", 6, "harber")),
        ("oldharbor", "old harbor", ("spacing", 9, "")),
        ("a+", "a", ("sign", 0, "")),
        ("pier 12", "pier 1", ("digit", 0, "")),
        ("pier 2", "pier 1", ("number", 0, "")),
        ("female", "male", ("several", 0, "")),
    ],
)
def test_the_kind_of_an_edit(written, meant, edit):
    assert edit_between(written, meant) == edit
