"""Help text from docstrings and field descriptions."""

import pytest
from pydantic import Field

import tickwise as tw
from tickwise.cli.model_help import get_description, get_field_descriptions
from tickwise.models.registry import BUILT_IN_MODELS, get_built_in_model


class Ferry(tw.Model):
    """Cars wait for a ferry.

    Time is
    in minutes.

    - First rule.
    - Second rule.

    Parameters
    ----------
    capacity : int
        Cars per trip: a number
        above zero.

    length, width
        Size in metres.
    speed
        Superseded by the field description.

    Notes
    -----
    crew
        Not a parameter entry.
    """

    capacity: int = 10
    length: float = 30
    width: float = 8
    speed: float = Field(default=5, description="Speed in knots.")
    crew: int = 2


class NarrowFerry(Ferry):
    """A ferry with one lane.

    Parameters
    ----------
    width
        Lane width in metres.
    """


def test_get_description_unwraps_prose_and_stops_at_first_section():
    expected = "Cars wait for a ferry.\n\nTime is in minutes.\n\n- First rule.\n- Second rule."

    assert get_description(Ferry) == expected


def test_get_description_is_empty_when_class_has_no_docstring():
    assert get_description(type("Undocumented", (Ferry,), {"__module__": __name__})) == ""


def test_get_field_descriptions_prefers_field_to_docstring():
    expected = {
        "capacity": "Cars per trip: a number above zero.",
        "length": "Size in metres.",
        "width": "Size in metres.",
        "speed": "Speed in knots.",
    }

    descriptions = get_field_descriptions(Ferry)

    assert descriptions.items() >= expected.items()
    assert "crew" not in descriptions


def test_get_field_descriptions_prefers_subclass_to_base_class():
    descriptions = get_field_descriptions(NarrowFerry)

    assert descriptions["width"] == "Lane width in metres."
    assert descriptions["length"] == "Size in metres."


@pytest.mark.parametrize("package", BUILT_IN_MODELS)
def test_help_describes_built_in_model_and_every_field(run_cli, monkeypatch, package):
    monkeypatch.setenv("COLUMNS", "1000")
    model_class = get_built_in_model(package)
    descriptions = get_field_descriptions(model_class)

    help_text = run_cli(f"{package.replace('_', '-')} --help")

    assert model_class.__doc__.splitlines()[0] in help_text
    assert ">>>" not in help_text
    rows = {line.split()[1]: line for line in help_text.splitlines() if " --" in line}
    for name in model_class.model_fields:
        assert descriptions[name] in rows["--" + name.replace("_", "-")]
