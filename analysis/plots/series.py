"""The division of a summary's rows into series, with their styles and their legend or colour bar."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype, is_numeric_dtype

from ...sim import look
from .labels import format_series_labels
from .legends import add_legend

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_SERIES_COUNT = 16
"""More series than this cannot be told apart by colour and marker."""


def is_quantitative(values: pd.Series) -> bool:
    """Return whether all `values` have a position on a numeric axis."""
    return is_numeric_dtype(values) and not is_bool_dtype(values) and bool(np.isfinite(values).all())


class SeriesGroups:
    """One series for each combination of the parameters `names` in `keys`, in order of appearance."""

    def __init__(self, keys: pd.DataFrame, names: Sequence[str]) -> None:
        from matplotlib.cm import ScalarMappable
        from matplotlib.colors import Normalize

        self._names = list(names)
        groups = list(keys.groupby(self._names, sort=False, dropna=False)) if names else [((), keys)]
        self._values = [values for values, _ in groups]
        self.row_indices = [rows.index.to_numpy() for _, rows in groups]
        self.labels = format_series_labels(self._values)
        self.colour_scale = None
        if len(groups) > MAX_SERIES_COUNT and len(names) == 1 and is_quantitative(keys[names[0]]):
            limits = Normalize(keys[names[0]].min(), keys[names[0]].max())
            self.colour_scale = ScalarMappable(limits, look.COLOUR_MAP)

    def __len__(self) -> int:
        return len(self.row_indices)

    def get_style(self, series_index: int) -> dict[str, Any]:
        """Return the colour and marker of a series."""
        if self.colour_scale is not None:
            return {
                "color": self.colour_scale.to_rgba(np.array(self._values[series_index]))[0],
                "marker": "o",
            }
        return {
            "color": look.SERIES_COLOURS[series_index % len(look.SERIES_COLOURS)],
            "marker": look.MARKERS[series_index % len(look.MARKERS)],
        }

    def add_key(self, ax: Axes) -> None:
        """Identify the series to the right of `ax`, with a legend or a colour bar."""
        if self.colour_scale is not None:
            ax.figure.colorbar(self.colour_scale, ax=ax, label=look.escape_mathtext(self._names[0]))
        elif self._names:
            add_legend(ax, self.labels, self._names)
