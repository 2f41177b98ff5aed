"""Every public name has a docstring in scikit-learn's manner, whose example runs."""

import doctest
import inspect
from dataclasses import fields, is_dataclass

import pytest
from sklearn.base import BaseEstimator

import oddrow
from oddrow.detectors.registry import DETECTOR_MODULES
from oddrow.support.docstrings import entries_of, sections_of, sharing_entries
from oddrow.table.options import ReadOptions

NAMES = pytest.mark.parametrize("name", oddrow.__all__)


def described(public, heading):
    return entries_of(sections_of(public).get(heading, ""))


@NAMES
def test_the_example_runs(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = sections_of(getattr(oddrow, name)).get("Examples", "")
    example, said = doctest.DocTestParser().get_doctest(text, {}, name, None, 0), []
    assert any(each.want for each in example.examples), "no example shows its outcome"
    assert not doctest.DocTestRunner().run(example, out=said.append).failed, "".join(said)


@NAMES
def test_every_parameter_and_field_is_described(name):
    public = getattr(oddrow, name)
    assert sections_of(public)[""].splitlines()[0].endswith("."), "the summary is one line"
    if inspect.isfunction(public) or issubclass(public, BaseEstimator):
        parameters = described(public, "Parameters")
        assert set(parameters) == set(inspect.signature(public).parameters)
        assert all("\n" in entry for entry in parameters.values())
    elif is_dataclass(public):
        assert {each.name for each in fields(public)} <= set(described(public, "Attributes"))
    elif not issubclass(public, Exception):
        assert described(public, "Attributes")


@pytest.mark.parametrize("name", DETECTOR_MODULES)
def test_the_fitted_attributes_that_are_described_exist(name):
    public = getattr(oddrow, name)
    attributes = set(described(public, "Attributes"))
    assert attributes >= {"offset_"}
    assert attributes <= {each.name for each in fields(public)} | set(dir(public))


@pytest.mark.parametrize("name", ["scan", "score", "compare", "evaluate", "chart"])
def test_reading_options_are_real_keywords(name):
    keywords = inspect.signature(getattr(oddrow, name)).parameters
    for option in fields(ReadOptions):
        assert keywords[option.name].default == option.default


def test_an_entry_is_shared_unless_the_docstring_has_its_own():
    def source(a, b, c):
        """Parameters
        ----------
        a, c : int
            Shared.
        b : int
            Theirs.
        """

    @sharing_entries(source)
    def own(b, a, c):
        """Summary.

        Parameters
        ----------
        b : str
            Own.
        """

    assert own.__doc__.endswith("--\nb : str\n    Own.\na, c : int\n    Shared.")
