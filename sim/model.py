"""The base class of models: parameters, processes and metrics."""

from __future__ import annotations

import logging
from abc import abstractmethod
from annotationlib import Format, get_annotations
from collections.abc import Mapping, Sequence
from contextlib import nullcontext, suppress
from copy import copy
from functools import lru_cache
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
import simpy
from simpy.core import StopSimulation
from simpy.events import ProcessGenerator

from .breakdowns import active_streams
from .environment import Environment, EventOwner
from .errors import InputError
from .global_random import seed_global_generators
from .isolation import copy_mutable_values
from .metrics import Metrics
from .parameters import Parameters
from .run import Run
from .validation import validate_until

if TYPE_CHECKING:
    from matplotlib.axes import Axes

RESERVED_PARAMETER_NAMES = ("seed", "rep", "metric")
EVENT_COUNT_WARNING_THRESHOLD = 3_000_000
DEFAULT_FRAME_COUNT = 60

logger = logging.getLogger(__name__)


class Model(Parameters):
    """Base class of models. Annotated attributes are the parameters; `process` defines the behaviour.

    A model is a frozen, validated value. State that changes during a run belongs in its processes or in
    `run.state`. A parameter must not be named `seed`, `rep` or `metric`, or like a metric or an attribute of
    this class.

    Examples
    --------
    >>> import tickwise as tw
    >>> class Machine(tw.Model):
    ...     part_time: float = 4
    ...     def process(self, env, run):
    ...         while True:
    ...             yield env.timeout(self.part_time)
    ...             run.record("parts", time=env.now)
    ...     def measure(self, run):
    ...         return {"part_count": len(run["parts"])}
    >>> Machine(part_time=7).run(until=60).metrics
    {'part_count': 8}
    """

    units: ClassVar[Mapping[str, str]] = {}
    """The unit of each metric and parameter that has one, for axis labels and reports.

    The key "time" gives the unit of simulation time, from which the monitors' metrics get theirs.
    """

    metric_ranges: ClassVar[Mapping[str, tuple[float, float]]] = {}
    """The (minimum, maximum) of each metric that has one, such as (0, 1) or (0, math.inf).

    Confidence intervals stay inside it. Booleans and the monitors' metrics need no entry.
    """

    is_repeatable: ClassVar[bool] = True
    """Set this to False if a seed does not determine the metrics. A study then replays no replication."""

    length_parameter: ClassVar[str | None] = None
    """The parameter that ends a run, such as a closing time. `steady_state` increases it for a longer run."""

    @abstractmethod
    def process(self, env: simpy.Environment, run: Run) -> ProcessGenerator | None:
        """Start the simulation: be a SimPy process, or start processes and return None.

        Parameters
        ----------
        env
            The SimPy environment.
        run
            The replication, which provides random streams and records results.
        """

    def measure(self, run: Run) -> Metrics:
        """Compute the metrics of a run. By default they are `run.get_monitor_metrics()`.

        Parameters
        ----------
        run
            The replication.

        Returns
        -------
        dict
            Numbers, booleans or strings, by name. The first is the default metric of studies and plots.
        """
        return run.get_monitor_metrics()

    def draw(self, ax: Axes, run: Run, time: float) -> None:
        """Plot the state of a run at one time.

        Without an override, `picture` and `animate` show the monitored resources and the flows between them.

        Parameters
        ----------
        ax
            The axes to plot on.
        run
            The replication.
        time
            The simulation time to show.
        """
        raise NotImplementedError

    def frames(self, run: Run) -> Sequence[float]:
        """Return the times of the animation frames. The last is the default time of `picture`.

        Parameters
        ----------
        run
            The replication.
        """
        times: list[float] = np.linspace(0, run.end, DEFAULT_FRAME_COUNT).tolist()
        return times

    def report(self, run: Run) -> str:
        """Return the text that the command line prints below the metrics of a single run.

        Parameters
        ----------
        run
            The replication.
        """
        return ""

    def sketch(self, run: Run) -> str:
        """Render the current state of a run as text. Override this to support `--watch`.

        Parameters
        ----------
        run
            The replication, which is still running.
        """
        raise NotImplementedError

    def start(self, env: simpy.Environment, seed: int = 0, rep: int = 0) -> Run:
        """Start one replication on an environment that the caller runs.

        Parameters
        ----------
        env
            Any SimPy environment. Other models and processes may share it.
        seed
            The seed of the study, a non-negative integer.
        rep
            The index of the replication, a non-negative integer.

        Returns
        -------
        Run
            The replication. Its results reflect the simulation up to the current time.
        """
        event_owner = EventOwner(env, lambda: active_streams.set(run.streams))
        run: Run = Run(self._copy_for_run(), env, seed, rep, event_owner)
        with event_owner.track_events():
            self._start_process(run)
        return run

    def run(self, seed: int = 0, rep: int = 0, until: float | None = None) -> Run:
        """Run one replication on a new environment.

        Parameters
        ----------
        seed
            The seed of the study, a non-negative integer.
        rep
            The index of the replication, a non-negative integer.
        until
            The time at which to stop; by default, the end of the observation window or of the events.

        Returns
        -------
        Run
            The finished replication.
        """
        validate_until(until)
        env = Environment()
        run: Run = Run(self._copy_for_run(), env, seed, rep)
        if until is not None:
            run.clock.set_until(until)
        # Seeding takes 0.1 ms outside a batch, and only user code draws from the global generators.
        seeding = seed_global_generators(int(seed), int(rep)) if contains_user_code(self) else nullcontext()
        try:
            with seeding, active_streams.set(run.streams):
                self._start_process(run)
                _process_events(env, run)
        finally:
            run.finalize()
        return run

    def _copy_for_run(self) -> Self:
        """Return this model or, if it has mutable parameters, an equal model with copies of them."""
        copies = copy_mutable_values({name: vars(self)[name] for name in self.__pydantic_fields__})
        if not copies:
            return self
        model = copy(self)
        vars(model).update(copies)
        return model

    def _start_process(self, run: Run) -> None:
        generator = run.model.process(run.env, run)
        if generator is not None:
            run.env.process(generator)

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        reserved_names = {*RESERVED_PARAMETER_NAMES, *vars(Parameters), *vars(Model)}
        for name, annotation in get_annotations(cls, format=Format.FORWARDREF).items():
            if name in reserved_names and "ClassVar" not in str(annotation):
                raise InputError(f"{cls.__name__}: parameter name {name!r} is reserved")


def contains_user_code(model: Model) -> bool:
    """Return whether the class of `model`, or a parameter value, brings code that is not Tickwise's."""
    values = vars(model).values()
    return (
        _is_third_party(type(model))
        or any(map(callable, values))
        or any(map(_is_third_party, map(type, values)))
    )


@lru_cache
def _is_third_party(cls: type) -> bool:
    return cls.__module__.partition(".")[0] not in ("tickwise", "builtins")


def _process_events(env: Environment, run: Run) -> None:
    with suppress(StopSimulation):
        env.process_events(1)  # the model's process may replace `env.step`, to trace events
        if env.process_events(EVENT_COUNT_WARNING_THRESHOLD):
            return
        if run.clock.stop_time is None and not run.clock.arrival_process_count:
            logger.warning(
                "%s is still running at time %s; a model that never ends requires `until`",
                type(run.model).__name__,
                f"{env.now:,.0f}",
            )
        env.process_events()
