"""The file of --scenarios: one TOML table of parameter values for each named scenario."""

import re
from pathlib import Path
from typing import Any

from ..models.readers.text import decode_text, prefix_input_errors, read_bounded_bytes
from ..models.scenario_files import MAX_FILE_BYTES, parse_toml
from ..sim.errors import InputError
from ..sim.formatting import truncate_repr

_DOTTED_KEY_PATTERN = re.compile(
    r"""
    \"{3}(?:\\.|[^\\])*?\"{3} | '{3}.*?'{3}                     # a multi-line string, which is skipped
    | ^[ \t]* (?P<key> [\w-]+ (?: \. (?:[\w-]+|"[^"\n]*") )+ ) (?=[ \t]*=)
    """,
    re.VERBOSE | re.MULTILINE | re.DOTALL,
)


def read_named_scenarios(path: Path) -> dict[str, dict[str, Any]]:
    """Return the unvalidated parameter values of each scenario, by its name."""
    with prefix_input_errors(path):
        text = decode_text(read_bounded_bytes(path, MAX_FILE_BYTES))
        scenarios = parse_toml(_DOTTED_KEY_PATTERN.sub(_quote_dotted_key, text))
        if not scenarios:
            raise InputError("must have a table for each scenario, such as [base], got none")
        for name, values in scenarios.items():
            if not isinstance(values, dict):
                raise InputError(
                    f"must have only a table for each scenario, such as [base], got {name} = "
                    f"{truncate_repr(values)}. A file that --save wrote is for --scenario."
                )
    return scenarios


def _quote_dotted_key(match: re.Match[str]) -> str:
    """Keep `rates.a = 1`, which changes one part, distinct from `rates = {a = 1}`. To TOML they are equal."""
    if match["key"] is None:
        return match[0]
    name = match["key"].replace('"', "")
    return f'"{name}"'
