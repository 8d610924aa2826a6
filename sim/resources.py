"""A SimPy resource with numbered servers, shifts, priorities, queue timeouts, pre-emption and breakdowns."""

from collections.abc import Callable, Generator
from heapq import heappop, heappush
from numbers import Real
from typing import Any

import numpy as np
import simpy
from simpy.events import PENDING

from .breakdowns import Sampler, create_default_sampler, parse_breakdowns
from .distributions import Distribution
from .environment import ResultEvent, get_event_scheduler
from .errors import InputError
from .request_log import RequestLog, pack_row
from .request_queue import RequestQueue
from .requests import ABANDONED, INTERRUPTED, PREEMPTED, SERVED, Eviction, ServerRequest
from .resumable_service import ResumableService
from .schedule import Schedule
from .server_pool import ServerPool

_NUMBER_TYPES = (float, int, Real)  # the abstract class is slow to check, so it comes last


class Resource(simpy.Resource):
    """A `simpy.Resource` with numbered servers, shifts, priorities, timeouts, pre-emption and breakdowns.

    `Run.add_resource` creates one that also measures itself. A decrease in capacity interrupts no service: a
    service starts only while fewer servers are busy than the capacity.

    Requests keep SimPy's contract, with two differences. A free server is granted without an event, and a
    released server is passed on without one; simultaneous events can therefore have another order.

    Parameters
    ----------
    env
        The SimPy environment.
    capacity
        The number of servers, at least 0; `math.inf`; or a schedule, which starts at the current time.
    first
        The number of the first server. A request gets the free server with the lowest number.
    preemptive
        Whether a request takes the server of a request with a higher `priority` value. That request's process
        is interrupted, with SimPy's `Preempted` as the cause.
    time_to_failure
        The time from a server's repair to its next failure, whether it is busy or not. A failure interrupts
        the server's user like a pre-emption, with `cause.by` None.
    repair_time
        The time that a failed server is unavailable.
    seed
        The seed of the breakdowns. By default it comes from the current run or, outside a model, from the
        `random` module.

    Examples
    --------
    >>> import simpy, tickwise as tw
    >>> env = simpy.Environment()
    >>> tellers = tw.Resource(env, tw.Schedule([0, 1], every=30))
    >>> def visit_bank():
    ...     with tellers.request(patience=45) as request:
    ...         server = yield request
    ...         print(f"server {server} at {env.now:g}")
    >>> env.run(env.process(visit_bank()))
    server 0 at 30
    """

    def __init__(
        self,
        env: simpy.Environment,
        capacity: float | Schedule = 1,
        first: int = 0,
        *,
        preemptive: bool = False,
        time_to_failure: Distribution | float | None = None,
        repair_time: Distribution | float | None = None,
        seed: int | None = None,
    ) -> None:
        if not isinstance(preemptive, bool | np.bool):
            raise InputError(f"preemptive must be True or False, got {preemptive!r}")
        self.env = env
        self.first = first
        self.queue: RequestQueue[ServerRequest] = RequestQueue()  # type: ignore[assignment]
        self.put_queue = self.queue  # type: ignore[assignment]
        self.get_queue = []
        self._users: dict[ServerRequest, int] = {}  # the server of each
        self._users_by_priority: RequestQueue[ServerRequest] | None = RequestQueue() if preemptive else None
        self._log: RequestLog | None = None
        self._unstarted_service_count = 0  # lets a monitor detect a missing `yield from`
        self._grant_request: Callable[[ServerRequest], None] = get_event_scheduler(env)
        self._release_event = ResultEvent()
        self._release_event.env = env
        self._release_event.callbacks = self._release_event.result = None  # type: ignore[assignment]
        breakdowns = parse_breakdowns(time_to_failure, repair_time, lambda: self._create_sampler(seed))
        self._can_evict = preemptive or breakdowns is not None
        # The usual case, a first-in first-out queue at a constant capacity, is handled inline. Then this is
        # the queue's deque, and otherwise None.
        self._fifo = None if self._can_evict or isinstance(capacity, Schedule) else self.queue.fifo
        self._pool = ServerPool(env, first, breakdowns, self._handle_pool_change, self._depends_on_calendar)
        self._free_servers = self._pool.free_servers
        if isinstance(capacity, Schedule):
            self._pool.follow_schedule(capacity, self._get_schedule_origin())
        else:
            self._pool.set_capacity(capacity)

    @property
    def capacity(self) -> float:
        """The current number of servers, including the failed ones. It can be assigned."""
        self._pool.catch_up(resumes_timer=False)
        return self._pool.capacity

    @capacity.setter
    def capacity(self, capacity: float) -> None:
        self._fifo = None
        self._pool.set_capacity(capacity)

    @property
    def users(self) -> list[ServerRequest]:  # type: ignore[override]
        """The requests that hold a server, in order of service start."""
        return list(self._users)

    @property
    def count(self) -> int:
        """The number of busy servers."""
        return len(self._users)

    def request(  # type: ignore[override]
        self, priority: float = 0, patience: float | None = None, preempt: bool = True
    ) -> ServerRequest:
        """Request a server.

        Parameters
        ----------
        priority
            Requests with a lower value are served first.
        patience
            The maximum time in the queue; by default, unlimited.
        preempt
            Whether this request may pre-empt another, if the resource is pre-emptive.

        Returns
        -------
        ServerRequest
            An event and context manager. Its value is the server's number, or None if `patience` expired.
        """
        request = ServerRequest()
        request.env = env = self.env
        request.resource = self
        request.proc = process = env.active_process
        request.time = env.now
        if self._log is not None:
            try:
                request.entity_id = process.entity_id  # type: ignore[union-attr]
            except AttributeError:
                request.entity_id = self._log.identify_entity(process)
        if priority or patience is not None or self._fifo is None:
            self._submit_request(request, priority, patience, preempt)
        elif len(self._users) < self._pool.busy_limit:
            server = heappop(self._free_servers) if self._free_servers else self._pool.create_server()
            request.result = self._users[request] = server
            request.callbacks = None  # type: ignore[assignment]
            request.usage_since = env.now
        else:
            request.result = PENDING
            request.callbacks = []
            request.usage_since = None
            self._fifo.append(request)
        return request

    put = request  # type: ignore[assignment]

    def release(self, request: ServerRequest) -> simpy.Event:  # type: ignore[override]
        """Release the server of a request, or remove the request from the queue. This is idempotent.

        Parameters
        ----------
        request
            The return value of `request`. A process that is still waiting for it resumes with None.

        Returns
        -------
        simpy.Event
            A processed event, so that `yield resource.release(request)` works as in SimPy.
        """
        server = self._users.pop(request, None)
        if server is None:
            self._withdraw_request(request)
            return self._release_event
        now = self.env.now
        if self._log is not None:
            self._log.rows += pack_row(
                request.entity_id,
                request.priority,
                server,
                request.time,
                request.usage_since,
                now,
                SERVED,
                request.resumption_id,
            )
        if self._fifo:
            request = self._fifo.popleft()
            request.usage_since = now
            request.result = self._users[request] = server
            self._grant_request(request)
        elif self._fifo is not None:
            heappush(self._free_servers, server)
        else:
            self._free_server(request, server)
        return self._release_event

    def serve_entity(
        self, duration: float, priority: float = 0, queue_timeout: float | None = None
    ) -> Generator[simpy.Event, Any, bool]:
        """Queue for a server and hold it for a duration: `is_served = yield from resource.serve_entity(5)`.

        After a pre-emption or a breakdown the entity returns to the front of its priority in the queue, and
        then resumes the remaining time on any server.

        Parameters
        ----------
        duration
            The service time.
        priority
            Requests with a lower value are served first.
        queue_timeout
            The maximum time in the queue before the service first starts; by default, unlimited.

        Returns
        -------
        bool
            False if `queue_timeout` expired.
        """
        if type(duration) is not float or not duration >= 0.0:  # a shortcut for the usual case
            _validate_time_span("duration", duration)
        if queue_timeout is not None:
            _validate_time_span("queue_timeout", queue_timeout)
        self._unstarted_service_count -= 1
        request = self.request(priority, queue_timeout, True)
        if self._can_evict:
            return (yield from ResumableService(request, duration).wait_for_end())
        try:  # a `with` block would take two more calls
            if request.callbacks is not None and (yield request) is None:
                return False
            yield self.env.timeout(duration)
        except Exception:
            self.abort_request(request)
            raise
        self.release(request)
        return True

    def abort_request(self, request: ServerRequest) -> None:
        """Release like `release`, but do not count the service as completed.

        Parameters
        ----------
        request
            The return value of `request`. A `with` block that raises an exception calls this method.
        """
        server = self._users.pop(request, None)
        if server is None:
            self._withdraw_request(request)
        else:
            self._log_attempt(request, INTERRUPTED)
            self._free_server(request, server)

    def enqueue_request(self, request: ServerRequest, is_first: bool = False) -> None:
        """Add a pending request to the queue, for example one that was taken from another resource.

        Parameters
        ----------
        request
            A request that is neither granted nor in a queue.
        is_first
            Whether it resumes an evicted service, and so precedes the other requests of its priority.
        """
        self._pool.catch_up()
        request.resource = self
        self._push_request(request, is_first)
        if not is_first:  # a resumption is dispatched after the eviction that caused it
            self._dispatch_requests()

    def dequeue_request(self, request: ServerRequest) -> bool:
        """Remove a request from the queue without triggering it, and return whether it was there.

        Parameters
        ----------
        request
            A request to this resource.
        """
        if request.result is not PENDING or not self.queue.discard_item(request, request.priority):
            return False
        if self.queue.fifo is None:
            self._fifo = None
        self._log_attempt(request, ABANDONED)
        if self._users_by_priority:  # the next request may be one that can pre-empt
            self._dispatch_requests()
        return True

    def _submit_request(
        self, request: ServerRequest, priority: float, patience: float | None, preempt: bool
    ) -> None:
        if priority:
            self._validate_priority(priority)
            request.priority = priority
        if patience is not None:
            _validate_time_span("patience", patience)
        if not self._pool.busy_limit:  # it is 0 while the calendar is suspended
            self._pool.catch_up()
        if len(self._users) < self._pool.busy_limit:
            request.callbacks = None  # type: ignore[assignment]
            self._assign_server(request)
            return
        request.make_pending()
        self._push_request(request, is_first=False)
        if self._users_by_priority is not None:
            request.preempt = preempt
            self._dispatch_requests()
        if patience is not None:
            request.schedule_abandonment(request.time + patience)

    def _validate_priority(self, priority: Any) -> None:
        is_number = isinstance(priority, _NUMBER_TYPES)
        # A queue that is neither logged nor pre-emptive only compares priorities, so tuples work too.
        if priority != priority or not (is_number or (self._log is None and self._users_by_priority is None)):
            raise InputError(f"priority must be a number, got {priority!r}")

    def _push_request(self, request: ServerRequest, is_first: bool) -> None:
        self.queue.push_item(request, request.priority, is_first)
        if self.queue.fifo is None:
            self._fifo = None

    def _withdraw_request(self, request: ServerRequest) -> None:
        if request.resource is not self:
            raise InputError(
                "request must be released at the resource that it was made to, got another resource"
            )
        if self.dequeue_request(request) and request.callbacks:
            request.succeed(None)

    def _dispatch_requests(self) -> None:
        """Start the service of queued requests while a server is free or can be pre-empted."""
        while (len(self._users) < self._pool.busy_limit and self.queue) or (
            self._can_evict and self._try_preemption()
        ):
            request = self.queue.pop_first()
            self._assign_server(request)
            if self._log is not None:
                self._log.record_timestamp()
            self._grant_request(request)

    def _assign_server(self, request: ServerRequest) -> None:
        server = heappop(self._free_servers) if self._free_servers else self._pool.create_server()
        request.result = self._users[request] = server
        request.usage_since = self.env.now
        if self._users_by_priority is not None:
            self._users_by_priority.push_item(request, -request.priority, is_first=True)

    def _free_server(self, request: ServerRequest, server: int) -> None:
        if self._users_by_priority is not None:
            self._users_by_priority.discard_item(request, -request.priority)
        heappush(self._free_servers, server)
        if not self._pool.busy_limit:  # it is 0 while the calendar is suspended
            self._pool.catch_up()
        self._dispatch_requests()

    def _try_preemption(self) -> bool:
        """Free a server for the first queued request, by evicting the latest user of the lowest rank."""
        if not (self._users_by_priority and self.queue) or len(self._users) > self._pool.busy_limit:
            return False
        request, user = self.queue[0], self._users_by_priority[0]
        if not request.preempt or request.priority >= user.priority:
            return False
        heappush(self._free_servers, self._users[user])
        self._evict_user(user, request.proc)
        return True

    def _evict_user(self, request: ServerRequest, preempting_process: simpy.Process | None) -> None:
        del self._users[request]
        if self._users_by_priority is not None:
            self._users_by_priority.discard_item(request, -request.priority)
        outcome = PREEMPTED
        if request.suspend_service is not None:
            outcome = PREEMPTED if request.suspend_service() else SERVED
        elif request.proc is not None and request.proc.is_alive:
            request.proc.interrupt(Eviction(preempting_process, request.usage_since, self))
        self._log_attempt(request, outcome)

    def _log_attempt(self, request: ServerRequest, outcome: int) -> None:
        if self._log is not None:
            self._log.append_attempt(request, outcome, self.env.now)

    def _handle_pool_change(self, failed_servers: set[int]) -> None:
        if failed_servers:
            # In reverse, because each resumption goes to the front of the queue.
            for request, server in reversed(list(self._users.items())):
                if server in failed_servers:
                    self._evict_user(request, None)
        self._dispatch_requests()

    def _depends_on_calendar(self) -> bool:
        if self._users and self._pool.breakdowns:
            return bool(self.queue) or any(user.proc and user.proc.is_alive for user in self._users)
        return bool(self.queue) and self._pool.max_future_capacity > len(self._users)

    # A monitored resource overrides these.

    def _create_sampler(self, seed: int | None) -> Sampler:
        return create_default_sampler(seed)

    def _get_schedule_origin(self) -> float:
        return self.env.now


def _validate_time_span(name: str, value: Any) -> None:
    if isinstance(value, bool) or not isinstance(value, _NUMBER_TYPES) or not float(value) >= 0:
        raise InputError(f"{name} must be a number of at least 0, got {value!r}")
