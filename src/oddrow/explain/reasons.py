"""Put a comparison into words, in the user's own column names and units."""

import numpy as np

from oddrow.explain.case import Case


def reason_for(case: Case) -> str:
    """What the most blamed cells hold, and what was expected of them."""
    if case.remark and case.remark.text:
        return f"{case.name(case.blamed[0])} is {case.written[0]}; {case.remark.text}."
    pairs = list(zip(case.blamed[:2], case.written, strict=False))
    if not case.departs(pairs[-1][0]):
        pairs = pairs[:1]
    return " ".join(f"{case.name(at)} is {text}; {_expectation(case, at)}." for at, text in pairs)


def _expectation(case: Case, column: int) -> str:
    valid = case.schema.columns[column].valid
    if valid and column in case.invalid_columns():
        first, last = (
            case.schema.show(column, end) if np.isfinite(end) else "any" for end in valid
        )
        return f"valid values run from {first} to {last}"
    if case.is_category(column):
        return _category_expectation(case, column)
    low, _, high = case.expected(column)
    basis = case.basis if case.has_own_range(column) else "ordinary rows"
    # Limits that a method computed keep their digits; ranges of rows are shown as the rows are.
    is_limit = "rows" not in basis
    first, last = (
        case.schema.show(column, end, 5) if is_limit else case.show(column, end)
        for end in (low, high)
    )
    if first == last:
        return f"{basis} {'are both at' if is_limit else 'have'} {first}"
    return f"{basis} run from {first} to {last}"


def _category_expectation(case: Case, column: int) -> str:
    count, typical = case.level_count(column), case.typical[column]
    rows = f"{case.profile.rows:,} ordinary rows"
    held = f"{count:,} of the {rows} have it" if count else f"none of the {rows} has it"
    if np.isnan(typical) or typical == case.cells[column]:
        return held
    return f"{held}, and {case.schema.show(column, typical)} is usual for rows like it"
