"""The summary of a run, as plain text and as HTML."""

from collections.abc import Iterable, Mapping
from html import escape
from typing import NamedTuple

from .formatting import format_metric
from .metrics import Metrics


class RunSummary(NamedTuple):
    """What the `repr` of a run shows."""

    title: str
    metrics: Metrics
    units: Mapping[str, str]
    table_names: Iterable[str]

    def format_text(self) -> str:
        width = max(map(len, self.metrics), default=0)
        lines = [f"  {name:<{width}}  {value} {unit}".rstrip() for name, value, unit in self._format_rows()]
        return "\n".join([self.title, *lines, f"tables: {self._format_table_names()}"])

    def format_html(self) -> str:
        rows = ["".join(f"<td>{escape(cell)}</td>" for cell in row) for row in self._format_rows()]
        body = "".join(f"<tr>{row}</tr>" for row in rows)
        return (
            f"<p><code>{escape(self.title)}</code></p>"
            f"<table class='tex2jax_ignore mathjax_ignore'>{body}</table>"
            f"<p>tables: <code>{escape(self._format_table_names())}</code></p>"
        )

    def _format_rows(self) -> list[tuple[str, str, str]]:
        return [
            (name, format_metric(value), self.units.get(name, "")) for name, value in self.metrics.items()
        ]

    def _format_table_names(self) -> str:
        return ", ".join(self.table_names) or "none"
