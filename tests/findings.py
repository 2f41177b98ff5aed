"""What a default scan found, in the forms that tests compare."""

import oddrow


def only_finding(data, **options):
    result = oddrow.scan(data, **options)
    assert result.flagged.sum() == 1, result.findings["reason"].to_list()
    return result.explain()[0]


def flagged_rows(data, **options):
    return sorted(oddrow.scan(data, **options).flagged_rows.tolist())


def accused_rows(result):
    return sorted(each.row for each in result.explain() if each.verdict == "likely_error")


def suggestions(result):
    return {each.row: each.suggestions for each in result.explain() if each.suggestions}
