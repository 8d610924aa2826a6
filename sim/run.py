"""One replication of a model: its random streams, tables and metrics."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, cast

import numpy as np
import pandas as pd
import simpy
from numpy.typing import ArrayLike, NDArray

from .arrival_times import parse_arrival_plan
from .arrivals import ProcessFactory
from .breakdowns import active_streams
from .distributions import Distribution
from .environment import EventOwner
from .errors import InputError, TableLookupError
from .event_log import build_event_log
from .formatting import format_unknown_name
from .history import RunHistory
from .metrics import Metrics, normalize_metrics
from .monitor_set import MonitorSet
from .monitors import Level, RecordedTable
from .resources import Resource
from .run_clock import RunClock
from .run_display import RunSummary
from .schedule import Schedule
from .streams import RandomStreams
from .units import add_monitor_units
from .validation import validate_integer

if TYPE_CHECKING:
    from .model import Model

__all__ = ["ColumnMapping", "Metrics", "Run"]

type ColumnMapping = Mapping[str, Any]
type TableSource = RecordedTable | Level | Callable[[], ColumnMapping]


class Run[StateT = Any]:
    """One replication of a model. `Model.run` and `Model.start` create it.

    The model's processes take their random numbers from it and record into it. `run.metrics` and
    `run[table]`, a DataFrame, hold the results.

    Parameters
    ----------
    model
        The model.
    env
        The SimPy environment.
    seed
        The seed of the study.
    rep
        The index of the replication.
    event_owner
        Identifies this run's events, if `env` is shared.

    Attributes
    ----------
    state
        What `process` passes to `measure` and `draw`. It starts as an empty namespace: set attributes on it,
        or replace it and annotate the run as `Run[YourState]`.

    Examples
    --------
    >>> from tickwise.models import Bank
    >>> run = Bank(windows=4).run(seed=1)
    >>> run.tables
    ['customers']
    >>> len(run["customers"]) == run.metrics["customers"]
    True
    """

    def __init__(
        self, model: Model, env: simpy.Environment, seed: int, rep: int, event_owner: EventOwner | None = None
    ) -> None:
        self.model = model
        self.env = env
        self._seed = validate_integer("seed", seed)
        self._rep = validate_integer("rep", rep)
        self.start_time = env.now
        self.state = cast(StateT, SimpleNamespace())
        self.streams = RandomStreams(self._seed, self._rep, env)
        self._tables: dict[str, TableSource] = {}
        self.clock = RunClock(env, event_owner)
        self._monitors = MonitorSet(self.clock, self.streams)
        self._history_extensions: list[Callable[[RunHistory], RunHistory]] = []
        self._is_measuring = False
        self._cache: dict[tuple[str, str], Any] = {}
        self._finalizers: list[Callable[[], object]] = []

    # The interface of the model's processes.

    @property
    def seed(self) -> int:
        """The seed of the study."""
        self.streams.is_seed_exposed = True
        return self._seed

    @property
    def rep(self) -> int:
        """The index of the replication."""
        self.streams.is_seed_exposed = True
        return self._rep

    @property
    def now(self) -> float:
        """The time since the run started. It differs from `env.now` if `env` was already running."""
        return self.env.now - self.start_time

    def rng(self, name: str) -> np.random.Generator:
        """Return the NumPy generator of a named random stream.

        Parameters
        ----------
        name
            The stream name. The numbers depend only on this name, `seed` and `rep`.
        """
        return self.streams.get_generator(name)

    def draws(self, name: str, distribution: Distribution | float) -> Iterator[Any]:
        """Return an infinite iterator over samples from a named random stream.

        Parameters
        ----------
        name
            The stream name. A later call with the same name continues the stream.
        distribution
            A distribution, or anything that `Distribution.of` accepts.
        """
        return self.streams.get_sample_iterator(name, Distribution.of(distribution))

    def provide_draw_times(self, name: str, get_times: Callable[[], ArrayLike]) -> None:
        """Declare when the samples of a stream take effect, if the model draws them in advance.

        This gives `estimate` better control variates. A time that is too late biases the estimate.

        Parameters
        ----------
        name
            The name of a stream of `draws` that has one distribution.
        get_times
            A function that is called after the run. It returns, for each sample drawn, a time before which
            nothing in the run depended on that sample, or NaN if nothing ever did.
        """
        self.streams.provide_draw_times(name, get_times)

    def set_observation_window(self, start: float = 0, end: float | None = None) -> None:
        """Set the warm-up period and the end of the run.

        Parameters
        ----------
        start
            Levels and monitors measure from this time, and `record` discards earlier rows.
        end
            The time at which the run stops, unless `until` is earlier; by default, when no event is left.
        """
        self.clock.set_observation_window(start, end, self._freeze_results)

    def add_resource(
        self,
        name: str,
        capacity: float | Schedule = 1,
        preemptive: bool = False,
        time_to_failure: Distribution | float | None = None,
        repair_time: Distribution | float | None = None,
    ) -> Resource:
        """Create a monitored `Resource`. Its requests become the table `name`, and give metrics.

        Parameters
        ----------
        name
            The name of the table, and the prefix of the metrics, such as `nurse.wait`.
        capacity
            The number of servers, `math.inf`, or a schedule, whose time 0 is the start of the run.
        preemptive
            Whether a request takes the server of a request with a higher `priority` value.
        time_to_failure
            The time from a server's repair to its next failure, whether it is busy or not.
        repair_time
            The time that a failed server is unavailable.
        """
        self._validate_monitor_name(name)
        resource = self._monitors.add_resource(name, capacity, preemptive, time_to_failure, repair_time)
        self._tables[name] = lambda: self.get_history().build_request_columns(name)
        return resource

    def start_arrivals(
        self,
        name: str,
        process_factory: ProcessFactory,
        rate: float | Schedule | None = None,
        interarrival_time: Distribution | float | None = None,
        per: float = 1,
        end: float | None = None,
        max_count: int | None = None,
        batch_size: Distribution | int = 1,
    ) -> None:
        """Start a process for each arriving entity. The arrivals become the table `name`, and give metrics.

        Parameters
        ----------
        name
            The name of the table, and the prefix of the metrics, such as `patient.count`.
        process_factory
            A generator function, which is called with the entity's index. The entity leaves when it returns.
        rate
            The mean number of Poisson arrivals in `per` units of time: a number or a schedule.
        interarrival_time
            The time before the first arrival and between two arrivals, instead of `rate`.
        per
            The time unit of `rate`: 60 for an hourly rate in a model that runs in minutes.
        end
            Nothing arrives at or after this time. The entities that are present then finish.
        max_count
            The maximum number of entities.
        batch_size
            The number of entities in each arrival: an integer or a distribution of integers.
        """
        self._validate_monitor_name(name)
        plan = parse_arrival_plan(rate, interarrival_time, per, end, max_count, batch_size)
        self._monitors.start_arrivals(name, process_factory, plan)
        self._tables[name] = lambda: self.get_history().build_arrival_columns(name)

    def record(self, table: str, /, **row: Any) -> None:
        """Append a row to a table, which is created on first use.

        Parameters
        ----------
        table
            The table name.
        **row
            The cell values, by column name. An omitted column is NaN.
        """
        source = self._tables.get(table) or self._tables.setdefault(table, RecordedTable(self.clock))
        if not isinstance(source, RecordedTable):
            raise InputError(
                f"cannot record into {table!r}: a level, monitor or provided table has that name"
            )
        source.record_row(row)

    def declare(self, table: str, *columns: str) -> None:
        """Create an empty table, so that it exists even if no row is recorded.

        Parameters
        ----------
        table
            The table name.
        *columns
            The column names.
        """
        self._tables.setdefault(table, RecordedTable(self.clock, columns))

    def provide(self, table: str, columns: Callable[[], ColumnMapping]) -> None:
        """Register a table that is computed on demand.

        Parameters
        ----------
        table
            The table name.
        columns
            A function that returns the columns, by name.
        """
        self._tables[table] = columns

    def provide_history(self, extend_history: Callable[[RunHistory], RunHistory]) -> None:
        """Describe queues that the model records itself, for the plots and the event log.

        Parameters
        ----------
        extend_history
            A function that takes the `RunHistory` of the monitors, and returns it with the model's own
            resources, arrivals or labels added. It is called on demand.
        """
        self._history_extensions.append(extend_history)

    def level(self, name: str, initial: float = 0) -> Level:
        """Return a named time-weighted level, which a process creates on first use.

        Parameters
        ----------
        name
            The name of the level, and of the table that holds its history.
        initial
            The value at time 0 of a new level.
        """
        if name not in self._tables:
            is_simulating = active_streams.get() is self.streams or self.env.active_process is not None
            if self._is_measuring or not is_simulating:
                level_names = [name for name, source in self._tables.items() if isinstance(source, Level)]
                hint = f"If the level can stay unused, call run.level({name!r}) in process()"
                raise TableLookupError(f"{format_unknown_name('level', name, level_names)}. {hint}")
            self._tables[name] = Level(initial, self.clock)
        level = self._tables[name]
        if not isinstance(level, Level):
            raise InputError(f"cannot create level {name!r}: it is the name of a table")
        return level

    def add_finalizer(self, callback: Callable[[], object]) -> None:
        """Register a clean-up function, which `Model.run` calls when the run ends or fails.

        Parameters
        ----------
        callback
            A function without arguments, for example one that terminates a subprocess.
        """
        self._finalizers.append(callback)

    # The results.

    @property
    def end(self) -> float:
        """The time that the run has reached.

        A finished run ends at `until` or at the end of its observation window, even if its events ran out
        earlier. Without either, it ends at its last event that had an effect.
        """
        return self.clock.end

    @property
    def metrics(self) -> Metrics:
        """The values that `Model.measure` returns, by name."""
        return self._get_cached("metrics", "", self._compute_metrics)

    def get_monitor_metrics(self) -> Metrics:
        """Return the metrics of the monitored resources, then those of the arrivals."""
        return dict(self._get_cached("monitor metrics", "", self._monitors.compute_metrics))

    def get_history(self) -> RunHistory:
        """Return the requests and arrivals that the monitors recorded, as arrays."""
        return self._get_cached("history", "", self.build_history)

    def build_history(self, renumber_entities: bool = True) -> RunHistory:
        """Build what `get_history` returns, without caching it.

        Parameters
        ----------
        renumber_entities
            Whether to number the entities from 0, which takes most of the time.
        """
        history = self._monitors.build_history(renumber_entities or bool(self._history_extensions))
        for extend_history in self._history_extensions:
            history = extend_history(history)
        return history

    def get_event_log(self) -> pd.DataFrame:
        """Return the events of the monitored entities in time order, in the format that vidigi reads.

        Returns
        -------
        pandas.DataFrame
            The columns are `entity_id`, `event_type`, `event`, `time` and `resource_id`, which is the
            server's number plus 1. The events are `arrival` and `depart` (type `arrival_departure`) and, for
            a resource `nurse`, `nurse_queue` and `nurse_abandon` (`queue`), `nurse_start` (`resource_use`)
            and `nurse_end` (`resource_use_end`). An entity that `start_arrivals` did not start arrives at
            its first request, and departs at the end of its last.
        """
        return build_event_log(self.get_history())

    @property
    def tables(self) -> list[str]:
        """The table names."""
        return list(self._tables)

    def __getitem__(self, table: str) -> pd.DataFrame:
        """Return a table as a DataFrame."""
        return self._get_cached("frame", table, lambda: self._build_frame(table))

    def __contains__(self, table: str) -> bool:
        return table in self._tables

    def column(self, table: str, name: str) -> NDArray[Any]:
        """Return one column as an array, which is faster than building the DataFrame.

        Parameters
        ----------
        table
            The table name.
        name
            The column name.
        """
        columns = self._get_columns(table)
        if name not in columns:
            raise TableLookupError(f"table {table!r}: {format_unknown_name('column', name, columns)}")
        return np.asarray(columns[name])

    def get_table_source(self, table: str) -> TableSource:
        """Return the recorded rows, the level or the function that a table is built from.

        Parameters
        ----------
        table
            The table name.
        """
        if table not in self._tables:
            hint = f"If the table can stay empty, call run.declare({table!r}, *columns) in process()"
            raise TableLookupError(f"{format_unknown_name('table', table, self._tables)}. {hint}")
        return self._tables[table]

    def finalize(self) -> None:
        """End the run: call its finalizers, and cache its tables and metrics from then on."""
        self.clock.stop_clock()
        while self._finalizers:
            self._finalizers.pop()()

    def _freeze_results(self) -> None:
        """End the run in a shared environment, where its processes may continue."""
        self.finalize()
        self._monitors.stop_arrivals()
        self.get_history()
        for table in self._tables:
            self._get_columns(table)
        self._get_cached("metrics", "", self._compute_metrics)

    def _compute_metrics(self) -> Metrics:
        self._is_measuring = True
        try:
            return normalize_metrics(self.model.measure(self), vars(self.model))
        finally:
            self._is_measuring = False

    def _validate_monitor_name(self, name: object) -> None:
        if not isinstance(name, str) or not name:
            raise InputError(f"name must be a non-empty string, got {name!r}")
        if name in self._tables:
            raise InputError(f"name must differ from the run's other tables, got {name!r} twice")

    def _build_frame(self, table: str) -> pd.DataFrame:
        if ("columns", table) in self._cache:
            return pd.DataFrame(self._cache["columns", table])
        return pd.DataFrame(self._build_columns(table), copy=table not in self._monitors)

    def _get_columns(self, table: str) -> ColumnMapping:
        return self._get_cached("columns", table, lambda: self._build_columns(table))

    def _build_columns(self, table: str) -> ColumnMapping:
        source = self.get_table_source(table)
        return source() if callable(source) else source.get_columns()

    def _get_cached[T](self, category: str, name: str, compute: Callable[[], T]) -> T:
        if self.clock.final_time is None:  # the simulation can still advance
            return compute()
        if (category, name) not in self._cache:
            self._cache[category, name] = compute()
        return cast(T, self._cache[category, name])

    def _build_summary(self) -> RunSummary:
        title = f"{self.model!r}, seed {self._seed}, rep {self._rep}"
        return RunSummary(title, self.metrics, add_monitor_units(self.model.units, self.metrics), self.tables)

    def __repr__(self) -> str:
        return self._build_summary().format_text()

    def _repr_html_(self) -> str:
        return self._build_summary().format_html()
