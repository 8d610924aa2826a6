"""Help text from NumPy-style docstrings.

A model command needs this text to build its options even without --help, so it is extracted with two
regular expressions. Importing a docstring parser would add to the start-up time of every command.
"""

import inspect
import re

from ..sim.model import Model

SECTION_HEADING_PATTERN = re.compile(r"^(\w[\w ]*)\n-{3,}$", re.MULTILINE)
# An unindented "name", "name : type" or "first, second", then the indented lines that describe it.
PARAMETER_ENTRY_PATTERN = re.compile(r"^(\w[\w, ]*)(?::.*)?\n((?:[ \t]+.*\n?|\n)+)", re.MULTILINE)


def get_description(documented_object: object) -> str:
    """Return the object's own docstring up to its first section, with each paragraph on one line."""
    description, _ = _split_docstring(documented_object)
    paragraphs = description.strip().split("\n\n")
    return "\n\n".join(map(_unwrap_paragraph, paragraphs))


def get_field_descriptions(model_class: type[Model]) -> dict[str, str]:
    """Map field names to their `Field(description=...)`, or else to their entries under Parameters.

    The docstrings of base classes count too, and an entry of a subclass takes precedence.
    """
    descriptions: dict[str, str] = {}
    for base_class in reversed(model_class.__mro__):
        if issubclass(base_class, Model):
            descriptions |= _parse_parameters_section(base_class)
    for name, field in model_class.model_fields.items():
        if field.description:
            descriptions[name] = field.description
    return descriptions


def _split_docstring(documented_object: object) -> tuple[str, dict[str, str]]:
    """Return the text before the first section heading, and the text of each section by title."""
    docstring = inspect.cleandoc(documented_object.__doc__ or "")
    description, *titles_and_bodies = SECTION_HEADING_PATTERN.split(docstring)
    return description, dict(zip(titles_and_bodies[::2], titles_and_bodies[1::2]))


def _parse_parameters_section(model_class: type[Model]) -> dict[str, str]:
    _, sections = _split_docstring(model_class)
    descriptions = {}
    for names, text in PARAMETER_ENTRY_PATTERN.findall(sections.get("Parameters", "")):
        for name in names.split(","):
            descriptions[name.strip()] = " ".join(text.split())
    return descriptions


def _unwrap_paragraph(paragraph: str) -> str:
    """Join the lines of prose, which the terminal wraps again. Keep lists, tables and indented blocks."""
    lines = paragraph.splitlines()
    if any(line.startswith((" ", "- ", "* ", "1. ", "|", ">>>", "```")) for line in lines):
        return paragraph
    return " ".join(lines)
