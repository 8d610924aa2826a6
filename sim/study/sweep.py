"""The parameter sweep."""

from __future__ import annotations

from os import PathLike
from typing import TYPE_CHECKING

import pandas as pd

from ..validation import validate_integer
from .scenarios import ModelOrFunction, NamedScenarios, ParameterGrid, combine_scenarios
from .study import Study

if TYPE_CHECKING:
    from distributed import Client


def sweep(
    model: ModelOrFunction,
    grid: ParameterGrid = None,
    reps: int = 1,
    seed: int = 0,
    jobs: int = 1,
    *,
    scenarios: NamedScenarios = None,
    until: float | None = None,
    store: str | PathLike[str] | None = None,
    client: Client | None = None,
    progress: bool = True,
) -> pd.DataFrame:
    """Run replications of a model at every point of a parameter grid.

    Parameters
    ----------
    model
        A model, a model class, or a function `f(seed, **params)` that returns its metrics: a dict, a Series,
        a one-row DataFrame or a number.
    grid
        A dict of each parameter's values, whose Cartesian product is run, or a list of dicts, one per point.
    reps
        The number of replications per point.
    seed
        The seed of the study. Replication `rep` uses the same random streams at every point.
    jobs
        The number of worker processes, or -1 for one per core.
    scenarios
        Named sets of parameter values, such as `{"base": {}, "larger": {"windows": 5}}`. The names become
        the index level `scenario`. Each is run at every point of `grid`.
    until
        The time at which every run stops; by default, when no event is left.
    store
        A directory in which finished runs are saved. Runs that it already contains are not repeated.
    client
        A Dask client, to run on a cluster.
    progress
        Whether a long sweep shows a progress bar.

    Returns
    -------
    pandas.DataFrame
        One row per run, indexed by the swept parameters and `rep`, and one column per metric. It does not
        depend on `jobs` or `client`.

    Raises
    ------
    InputError
        If an argument or a point is invalid. Every point is validated before any runs. Also if a replayed
        replication gives other metrics, or the model seeds a generator with a constant.
    RunError
        If a replication raises an exception. Like any exception that interrupts a sweep, it has the finished
        runs as its attribute `runs`; `salvage` returns them too.

    Examples
    --------
    >>> import tickwise as tw
    >>> from tickwise.models import Bank
    >>> runs = tw.sweep(Bank(), {"windows": [4, 5], "line": ["shortest", "shared"]}, reps=3)
    >>> len(runs), list(runs.index.names)
    (12, ['windows', 'line', 'rep'])
    """
    study = Study(model, combine_scenarios(grid, scenarios), seed=seed, until=until, jobs=jobs, client=client)
    rep_count = validate_integer("reps", reps, minimum=1)
    with study:
        return study.run_replications(range(rep_count), store=store, progress=progress)
