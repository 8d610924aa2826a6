"""A progress bar that appears only for long studies."""

import sys
import warnings
from typing import Any, Self

DISPLAY_DELAY_SECONDS = 1.5


class ProgressBar:
    """Counts finished runs, out of `total` if that is known. It is shown only in a terminal or a notebook."""

    def __init__(self, total: int | None = None, enabled: bool = True) -> None:
        self.total = total
        self.description = ""
        self._tqdm: Any = None
        is_interactive = "ipykernel" in sys.modules or bool(sys.stderr and sys.stderr.isatty())
        if enabled and is_interactive:
            with warnings.catch_warnings(action="ignore"):  # without ipywidgets, a notebook gets a text bar
                from tqdm.auto import tqdm

            self._tqdm = tqdm(total=total, unit=" runs", leave=False, delay=DISPLAY_DELAY_SECONDS)

    def update(self, run_count: int) -> None:
        if self._tqdm is not None:
            self._tqdm.total, self._tqdm.desc = self.total, self.description
            self._tqdm.update(run_count)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._tqdm is not None:
            self._tqdm.close()
