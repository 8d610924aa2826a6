"""Option types that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter


def _make_suffix_validator(*suffixes: str) -> Callable[[object, Path | None], None]:
    def validate_suffix(_annotation: object, path: Path | None) -> None:
        if path is not None and path.suffix.lower() not in suffixes:
            raise ValueError(f"The file name must end in {', '.join(suffixes)}, got {path.name!r}.")

    return validate_suffix


# Output files. A command adds the help text, in its docstring or in a further `Parameter`.
TablePath = Annotated[Path | None, Parameter(validator=_make_suffix_validator(".csv", ".tsv", ".parquet"))]
FigurePath = Annotated[
    Path | None, Parameter(validator=_make_suffix_validator(".png", ".svg", ".pdf", ".jpg"))
]
AnimationPath = Annotated[Path | None, Parameter(validator=_make_suffix_validator(".gif"))]

OutOption = Annotated[TablePath, Parameter(help="Write one row per run (.csv, .tsv, .parquet).")]
PlotOption = Annotated[FigurePath, Parameter(help="Write a figure (.png, .svg, .pdf, .jpg).")]
SeedOption = Annotated[int, Parameter(help="The seed of all random streams.")]
JobsOption = Annotated[
    int, Parameter(help="The number of processes; -1 for all cores.", allow_leading_hyphen=True)
]
UntilOption = Annotated[float | None, Parameter(help="Stop each run at this simulation time.")]
MetricOption = Annotated[str | None, Parameter(help="The metric to use; by default the model's first.")]
SchedulerOption = Annotated[str | None, Parameter(help="Run on the Dask cluster at this address.")]
ConfidenceOption = Annotated[float, Parameter(help="The confidence level, between 0 and 1.")]
MaxRepsOption = Annotated[int, Parameter(help="The maximum number of replications of a scenario.")]
