"""The SimPy environment and its events. This is the only module that uses SimPy's private names.

The event queue has SimPy's format, a heap of (time, priority, event ID, event), so every event class here
works on any SimPy environment.
"""

import sys
from collections import deque
from collections.abc import Callable, Generator, Iterator, MutableSequence
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from heapq import heappop, heappush
from itertools import repeat
from typing import TYPE_CHECKING, Any

import simpy
from simpy.core import EmptySchedule, StopSimulation
from simpy.events import (
    NORMAL,
    PENDING,
    URGENT,
    Condition,
    EventCallbacks,
    EventPriority,
    Initialize,
    Interruption,
    ProcessGenerator,
    _describe_frame,
)

# The order of simultaneous events. SimPy starts processes with URGENT, and schedules the rest with NORMAL.
PRIORITY_STOP = URGENT - 2
PRIORITY_STOPPED = EventPriority(URGENT - 1)  # SimPy requeues the event that stopped `run` with this priority
PRIORITY_CAPACITY_CHANGE = NORMAL - 0.5
PRIORITY_ARRIVAL = NORMAL - 0.25
PRIORITY_EARLY = NORMAL + 1.0
PRIORITY_LATE = NORMAL + 2.0
PRIORITY_LAST = NORMAL + 3.0

_UNUSED_END_TIMES = [0.0]
_create_object = object.__new__


class Environment(simpy.Environment):
    """A faster `simpy.Environment`, which `Model.run` uses.

    All of SimPy works on it, and processes resume in the same order.

    Parameters
    ----------
    initial_time
        The start time of the simulation.

    Examples
    --------
    >>> import tickwise as tw
    >>> env = tw.Environment()
    >>> def wait(delay):
    ...     yield env.timeout(delay)
    ...     return env.now
    >>> env.run(env.process(wait(5)))
    5
    """

    __slots__ = ("active_process", "last_effect_time", "now")  # attributes are faster than SimPy's properties
    now: float
    active_process: simpy.Process | None

    def __init__(self, initial_time: float = 0) -> None:
        super().__init__(initial_time)
        # Events of the current time with NORMAL priority. They follow those that are already in the heap.
        self._ready_events: deque[simpy.Event] = deque()
        self.last_effect_time = initial_time

    def timeout(self, delay: float = 0, value: Any = None) -> simpy.Timeout:
        """Create an event that is processed after a delay.

        Parameters
        ----------
        delay
            The delay, at least 0.
        value
            The value of the event.
        """
        event = Timeout()
        event.env = self
        event.callbacks = []
        event.result = value
        event._delay = delay
        time = self.now + delay
        if time > self.now:
            heappush(self._queue, (time, NORMAL, next(self._eid), event))
        elif delay >= 0:
            self._ready_events.append(event)
        else:
            raise ValueError(
                f"Negative delay {delay}" if delay < 0 else f"delay must be a number, got {delay}"
            )
        return event

    def process(self, generator: ProcessGenerator) -> simpy.Process:
        """Start a process at the current time.

        Parameters
        ----------
        generator
            A generator that yields events.
        """
        return Process(self, generator)

    def schedule(self, event: simpy.Event, priority: EventPriority = NORMAL, delay: float = 0) -> None:
        """Schedule a triggered event.

        Parameters
        ----------
        event
            The event.
        priority
            Simultaneous events are processed in ascending order of priority.
        delay
            The time from now.
        """
        time = self.now + delay
        if priority == NORMAL and time == self.now:
            self._ready_events.append(event)
        else:
            heappush(self._queue, (time, priority, next(self._eid), event))

    def peek(self) -> float:
        """Return the time of the next event, or infinity if there is none."""
        return self.now if self._ready_events else super().peek()

    def step(self) -> None:
        """Process the next event, or raise `simpy.core.EmptySchedule` if there is none."""
        _get_event_heap(self)
        super().step()

    def run(self, until: float | simpy.Event | None = None) -> Any:
        """Run the simulation, like `simpy.Environment.run`.

        Parameters
        ----------
        until
            The time or the event at which to stop; by default, when no event is left.
        """
        if isinstance(until, simpy.Event):
            if until.callbacks is None:
                return until.value
            until.callbacks.append(StopSimulation.callback)
        elif until is not None:
            stop_time = until if isinstance(until, int) else float(until)
            if stop_time <= self.now:
                raise ValueError(f"until ({stop_time}) must be greater than the current simulation time")
            create_timeout_at(self, stop_time, URGENT).callbacks.append(StopSimulation.callback)
        try:
            self.process_events()
        except StopSimulation as stop:
            return stop.args[0]
        if until is not None:
            raise RuntimeError(f'No scheduled events left but "until" event was not triggered: {until}')
        return None

    def process_events(self, max_count: int = sys.maxsize) -> bool:
        """Process events like repeated calls of `step`, and return whether no event is left.

        Parameters
        ----------
        max_count
            The maximum number of events.
        """
        if getattr(self.step, "__func__", None) is not Environment.step:
            return self._call_replaced_step(max_count)
        queue, ready_events = self._queue, self._ready_events
        try:
            for _ in repeat(None, max_count):
                if ready_events and (not queue or queue[0][0] > self.now or queue[0][1] > NORMAL):
                    event = ready_events.popleft()
                elif queue:
                    self.now, _, _, event = heappop(queue)
                else:
                    return True
                callbacks = event.callbacks
                event.callbacks = None  # type: ignore[assignment]
                if len(callbacks) != 1 or type(process := callbacks[0]) is not Process or not event._ok:
                    self._run_callbacks(event, callbacks)
                    continue
                # Usually one process waits for a successful event. It is resumed inline, without a call.
                self.active_process = process
                self.last_effect_time = self.now
                try:
                    event = process._generator.send(event._value)
                    while (callbacks := event.callbacks) is None and event._ok:
                        event = process._generator.send(event._value)
                    callbacks.append(process)
                    process._target = event
                except StopIteration as stop:
                    process._finish_process(stop.value)
                except BaseException as error:
                    process._handle_error(error, event)
        finally:
            self.active_process = None
        return False

    def _run_callbacks(self, event: simpy.Event, callbacks: EventCallbacks) -> None:
        self.active_process = None
        if _has_effect(event, callbacks):
            self.last_effect_time = self.now
        try:
            for callback in callbacks:
                callback(event)
        except StopSimulation:
            event.callbacks = callbacks[callbacks.index(callback) + 1 :]
            self.schedule(event, PRIORITY_STOPPED)
            raise
        if not event._ok and not event.defused:
            raise _copy_exception(event._value)

    def _call_replaced_step(self, max_count: int) -> bool:
        """Call a `step` that was overridden or patched, as SimPy's guide to event tracing does."""
        try:
            for _ in range(max_count):
                heap = _get_event_heap(self)
                if heap and _has_effect(heap[0][3], heap[0][3].callbacks):
                    self.last_effect_time = heap[0][0]
                self.step()
        except EmptySchedule:
            return True
        return False


# SimPy's inherited code reaches the same slots under its private names.
Environment._now = Environment.now
Environment._active_proc = Environment.active_process


class ResultEvent(simpy.Event):
    """An event that cannot fail. Its creator sets `env`, `callbacks` and `result`, which saves a call.

    A pending event has `result = PENDING` and `callbacks = []`. With `callbacks = None` it is already
    processed, so a process that yields it is not suspended.
    """

    __slots__ = ("callbacks", "env", "result")
    result: Any
    _ok = True

    if TYPE_CHECKING:

        def __init__(self) -> None: ...

    else:
        __init__ = object.__init__

    def process_immediately(self) -> None:
        """Process the triggered event without the event queue: waiting processes resume during the call."""
        callbacks, self.callbacks = self.callbacks, None  # type: ignore[assignment]
        for callback in callbacks:
            if type(callback) is Process:
                callback._resume_generator(self)  # faster than calling the object
            else:
                callback(self)


ResultEvent._value = ResultEvent.result


class Timeout(ResultEvent, simpy.Timeout):
    """The event of `Environment.timeout`."""

    __slots__ = ("_delay",)

    def _desc(self) -> str:
        return super()._desc() if hasattr(self, "_delay") else "Timeout()"


class BackgroundTimeout(ResultEvent):
    """A timeout at an exact time that extends a run only if its callback triggers an event that does."""

    def __init__(self, env: simpy.Environment, time: float, priority: float) -> None:
        self.env = env
        self.callbacks = []
        self.result = None
        heappush(env._queue, (time, priority, next(env._eid), self))  # type: ignore[misc]


class Process(simpy.Process):
    """A process that is its own callback, so that the event loop can recognize it."""

    __slots__ = ("_end_times", "_generator", "_index", "_target", "_value", "callbacks", "entity_id", "env")
    entity_id: int
    _end_times: MutableSequence[float] | None
    _index: int
    _ok = True  # until `fail` sets it on the instance

    def __init__(self, env: simpy.Environment, generator: ProcessGenerator) -> None:
        super().__init__(env, generator)
        self._value = PENDING
        self._end_times = None

    @property
    def _resume(self) -> Process:
        return self

    def _resume_generator(self, event: simpy.Event) -> None:
        env = self.env
        caller = env._active_proc
        env._active_proc = self
        try:
            while True:
                if event._ok:
                    event = self._generator.send(event._value)
                else:
                    event._defused = True
                    event = self._generator.throw(_copy_exception(event._value))
                if event.callbacks is not None:
                    event.callbacks.append(self)
                    self._target = event
                    break
        except StopIteration as stop:
            self._finish_process(stop.value)
        except BaseException as error:
            self._handle_error(error, event)
        env._active_proc = caller

    __call__ = _resume_generator

    def _finish_process(self, value: Any) -> None:
        if self._end_times is not None:
            self._end_times[self._index] = self.env.now
            if not self.callbacks:
                self._value = value
                self.callbacks = self._target = None  # type: ignore[assignment]
                return
        self._target = None  # type: ignore[assignment]
        self.succeed(value)

    def _handle_error(self, error: BaseException, last_event: Any) -> None:
        """Handle an exception from the generator, or from a yielded value that could not be waited for."""
        if not getattr(self._generator, "gi_suspended", False):
            self._target = None  # type: ignore[assignment]
            self.fail(error.with_traceback(error.__traceback__ and error.__traceback__.tb_next))  # type: ignore[arg-type]
        elif not isinstance(error, AttributeError):  # Ctrl-C, after the generator yielded
            raise error
        elif isinstance(last_event, simpy.Event):  # it failed earlier
            self._resume_generator(last_event)
        else:
            location = _describe_frame(self._generator.gi_frame)  # type: ignore[attr-defined]
            hint = ". Use `yield from`." if isinstance(last_event, Generator) else ""
            raise RuntimeError(f'\n{location}Invalid yield value "{last_event}"{hint}') from None


def start_detached_process(
    env: simpy.Environment,
    generator: ProcessGenerator,
    start_event: simpy.Event | None = None,
    end_times: MutableSequence[float] = _UNUSED_END_TIMES,
    index: int = 0,
    entity_id: int | None = None,
) -> None:
    """Start a process that schedules no event at its start, nor at its end unless it is awaited.

    It starts when `start_event` is processed, whose value is None, or else during the call. The time at which
    it returns is stored in `end_times[index]`.
    """
    process = _create_object(Process)
    process.env = env
    process.callbacks = []
    process._value = PENDING
    process._generator = generator
    process._end_times = end_times
    process._index = index
    if entity_id is not None:
        process.entity_id = entity_id
    if start_event is None:
        process._resume_generator(_START_EVENT)
    else:
        start_event.callbacks.append(process)


def create_timeout_at(env: simpy.Environment, time: float, priority: float) -> Timeout:
    """Create a timeout at an exact time. Simultaneous events are processed in order of `priority`."""
    event = Timeout()
    event.env = env
    event.callbacks = []
    event.result = None
    heappush(env._queue, (time, priority, next(env._eid), event))  # type: ignore[misc]
    return event


def get_event_scheduler(env: simpy.Environment) -> Callable[[simpy.Event], None]:
    """Return the fastest equivalent of `env.schedule` for an event at the current time."""
    return env._ready_events.append if type(env) is Environment else env.schedule


_START_EVENT = ResultEvent()
_START_EVENT.result = None


def _get_event_heap(env: simpy.Environment) -> list[tuple[float, EventPriority, int, simpy.Event]]:
    """Return the heap of scheduled events, after moving any ready events into it."""
    while isinstance(env, Environment) and env._ready_events:
        heappush(env._queue, (env.now, NORMAL, next(env._eid), env._ready_events.popleft()))
    return env._queue


def _copy_exception(error: BaseException) -> BaseException:
    """Copy `error` as SimPy does, so that the processes that receive it do not share a traceback."""
    copy = type(error)(*error.args)
    copy.__cause__ = error
    return copy


def _has_effect(event: simpy.Event, callbacks: EventCallbacks) -> bool:
    """Return whether processing `event` can change the model. A condition only passes an event on."""
    if not isinstance(event, BackgroundTimeout):
        for callback in list.__iter__(callbacks):  # bypasses the tracking of _TrackedCallbacks
            if not isinstance(getattr(callback, "__self__", None), Condition):
                return True
    return False


def has_foreground_events(env: simpy.Environment) -> bool:
    """Return whether `env` has a scheduled event that resumes a process or has another effect."""
    return any(_has_effect(event, event.callbacks) for _, _, _, event in _get_event_heap(env))


def is_stopped_by_until(env: simpy.Environment) -> bool:
    """Return whether `env.run(until)` has returned, and no event has been processed since."""
    return bool(env._queue) and env._queue[0][1] == PRIORITY_STOPPED


class EventOwner:
    """One user of a shared environment. It owns the processes and the events that it creates.

    Only the callback lists of those events are replaced; the environment is not modified.
    """

    def __init__(
        self, env: simpy.Environment, create_context: Callable[[], AbstractContextManager[Any]]
    ) -> None:
        self.last_effect_time = env.now
        self.pending_event_count = 0
        self._shared_env = env
        self._create_context = create_context

    @contextmanager
    def track_events(self, has_effect: bool = True) -> Iterator[None]:
        """Own the events that are scheduled inside the block."""
        env = self._shared_env
        first_index = len(_get_event_heap(env))
        first_event_id = next(env._eid)
        if has_effect:
            self.last_effect_time = env.now
        try:
            with self._create_context():
                yield
        finally:
            # A new heap entry starts at the end, and only ever moves toward the root.
            for index in range(first_index, len(_get_event_heap(env))):
                while index >= 0:
                    _, _, event_id, event = env._queue[index]
                    if event_id > first_event_id:
                        _track_callbacks(event).set_owner(self)
                    index = (index - 1) // 2


class _TrackedCallbacks(list[Callable[[Any], None]]):
    """The callbacks of an event. When the environment iterates, each runs on behalf of its owner."""

    def __init__(self, event: simpy.Event) -> None:
        super().__init__(event.callbacks)
        self._event = event
        self._owner: EventOwner | None = None

    def __getitem__(self, index: Any) -> Any:
        # Hides a process from the inline path of `process_events`, which would bypass `__iter__`.
        item = super().__getitem__(index)
        return partial(item) if isinstance(item, Process) else item

    def set_owner(self, owner: EventOwner) -> None:
        if self._owner is None:
            self._owner = owner
            owner.pending_event_count += 1

    def __iter__(self) -> Iterator[Callable[[Any], None]]:
        event = self._event
        if self._owner is not None:
            self._owner.pending_event_count -= 1
        for callback in super().__iter__():
            process = (
                event.process if isinstance(event, Interruption) else getattr(callback, "__self__", callback)
            )
            owner = self._find_owner(process) if isinstance(process, simpy.Process) else self._owner
            if owner is None:
                yield callback
                continue
            with owner.track_events(_has_effect(event, [callback])):
                yield callback
            if isinstance(process, simpy.Process) and process.is_alive:
                _track_callbacks(process.target)  # another user of the environment may trigger it

    def _find_owner(self, process: simpy.Process) -> EventOwner | None:
        is_new = isinstance(self._event, Initialize) or getattr(process, "_end_times", None) is not None
        if is_new and self._owner is not None:
            vars(process).setdefault("event_owner", self._owner)
        return getattr(process, "event_owner", None)


def _track_callbacks(event: simpy.Event) -> _TrackedCallbacks:
    if not isinstance(event.callbacks, _TrackedCallbacks):
        event.callbacks = _TrackedCallbacks(event)
    return event.callbacks
