"""Tables and figures as text for the terminal, and as the content of files."""

import io
import sys
from collections.abc import Callable, Sequence
from typing import Any

import pandas as pd

from ..sim.formatting import format_metric
from .diagnostics import replace_control_characters

FORMULA_PREFIXES = ("=", "+", "-", "@", "\t", "\r")
FIGURE_DPI = 150


def print_sanitized(value: object) -> None:
    """Print `value`, with control characters and characters that stdout cannot encode replaced."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    text = replace_control_characters(str(value))
    try:
        print(text.encode(encoding, "replace").decode(encoding), flush=True)
    except BrokenPipeError:
        sys.stdout = None  # The reader, such as `head`, has exited, but output files must still be written.


def print_scenario_result(scenario_name: str, result: object) -> None:
    """Print `result`, after the name of its scenario if there are several scenarios."""
    print_sanitized(f"{scenario_name}: {result}" if scenario_name else result)


def print_table(table: pd.DataFrame) -> None:
    """Print every row and column."""
    if "reason" in table and "metric" in table.index.names:
        table = _align_reasons(table)
    text = table.to_string(float_format=format_metric, index=_has_named_index(table))
    print_sanitized("\n".join(line.rstrip() for line in text.split("\n")))


def encode_table(table: pd.DataFrame, suffix: str) -> bytes:
    """Encode `table` in the format that `suffix` names, with a named index as columns."""
    table = table.reset_index(drop=not _has_named_index(table))
    text_columns = [name for name in table.columns if table[name].dtype in ("object", "str", "category")]
    suffix = suffix.lower()
    if suffix == ".parquet":
        return table.astype(dict.fromkeys(text_columns, "str")).to_parquet(index=False)
    table[text_columns] = table[text_columns].astype(object).map(_escape_formula)
    separator = "\t" if suffix == ".tsv" else ","
    return table.rename(columns=_escape_formula).to_csv(sep=separator, index=False).encode()


def encode_figure(
    plot_functions: Sequence[Callable[..., object]], size: tuple[float, float], suffix: str
) -> bytes:
    """Render one panel for each `plot_function(ax=...)`. No display is required."""
    from matplotlib.figure import Figure

    width, single_panel_height = size
    panel_count = len(plot_functions)
    height = single_panel_height * (0.25 + 0.75 * panel_count)
    figure = Figure((width, height), layout="constrained")
    axes = figure.subplots(panel_count, squeeze=False)
    for plot_function, ax in zip(plot_functions, axes.flat):
        plot_function(ax=ax)
    buffer = io.BytesIO()
    figure.savefig(buffer, format=suffix.removeprefix(".").lower(), dpi=FIGURE_DPI)
    return buffer.getvalue()


def _align_reasons(summary: pd.DataFrame) -> pd.DataFrame:
    """Left-align the column `reason`, or drop it if it is empty in these rows."""
    reasons = summary["reason"].fillna("")
    summary = summary.drop(columns="reason")
    width = reasons.str.len().max()
    if width > 0:
        summary["reason".ljust(width)] = reasons.str.ljust(width)
    return summary


def _has_named_index(table: pd.DataFrame) -> bool:
    return any(table.index.names)


def _escape_formula(cell: Any) -> Any:
    """Prefix an apostrophe to text that a spreadsheet would evaluate as a formula."""
    if isinstance(cell, str) and cell.lstrip(" ").startswith(FORMULA_PREFIXES):
        return f"'{cell}"
    return cell
