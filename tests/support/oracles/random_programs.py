"""Random SimPy programs, which log everything that their processes observe. Only SimPy is imported."""

import random

import simpy
from simpy.core import EmptySchedule, StopSimulation

MAX_DEPTH = 2


class RandomProgram:
    """All processes share one generator of random numbers, so a difference in order changes the log."""

    def __init__(self, env, seed):
        self.env = env
        self.rng = random.Random(seed)
        self.log = []
        self.processes = []
        self.signals = [env.event() for _ in range(3)]
        self.resource = simpy.Resource(env, 2)
        self.priority_resource = simpy.PriorityResource(env)
        self.preemptive_resource = simpy.PreemptiveResource(env)
        self.store = simpy.Store(env, capacity=2)
        self.container = simpy.Container(env, capacity=5, init=2)
        self.actions = [getattr(self, name) for name in sorted(dir(self)) if name.startswith("do_")]
        for _ in range(6):
            self.start_process(depth=0)

    def run_stages(self):
        """Advance by `step`, to times and to events, then to the end. Return the log."""
        env, rng = self.env, self.rng
        stages = [
            env.step,
            lambda: env.run(env.now + rng.randint(1, 2)),
            lambda: env.run(self.create_timeout()),
            lambda: env.run(rng.choice(self.processes)),
            lambda: env.run(rng.choice(self.signals)),
        ]
        for stage in rng.choices(stages, weights=[6, 4, 3, 1, 1], k=6):
            self.run_stage(stage)
        while not self.run_stage(env.run):
            pass
        return self.log

    def run_stage(self, stage):
        try:
            self.log.append(("stage", repr(stage()), self.env.now))
        except (ValueError, RuntimeError, EmptySchedule, StopSimulation) as error:
            self.log.append(("stage", type(error).__name__, self.env.now))
            return False
        return True

    def start_process(self, depth):
        self.processes.append(self.env.process(self.run_actions(len(self.processes), depth)))
        return self.processes[-1]

    def run_actions(self, index, depth):
        for action in self.rng.choices(self.actions, k=self.rng.randint(0, 7)):
            try:
                result = yield from action(depth)
            except (simpy.Interrupt, ValueError) as error:
                result = type(error).__name__
            if isinstance(result, simpy.events.ConditionValue):
                result = len(result.events)
            is_active = self.env.active_process is self.processes[index]
            alive_count = sum(process.is_alive for process in self.processes)
            self.log.append((self.env.now, index, action.__name__, result, is_active, alive_count))
        if self.rng.random() < 0.1:
            raise ValueError(index)
        return index

    def create_timeout(self):
        return self.env.timeout(self.rng.choice([0, 0, 1, 1, 2, 3]), self.rng.randrange(100))

    def create_event(self, depth=0):
        choice = self.rng.random()
        if choice < 0.2 and depth < MAX_DEPTH:
            combine = self.rng.choice([self.env.any_of, self.env.all_of])
            return combine([self.create_event(depth + 1) for _ in range(self.rng.randint(0, 3))])
        return self.rng.choice(self.signals + self.processes) if choice < 0.5 else self.create_timeout()

    def hold_request(self, request):
        with request:
            if request in (yield request | self.create_timeout()):
                return (yield self.create_timeout())
        return None

    def do_timeout(self, depth):
        return (yield self.create_timeout())

    def do_any_of(self, depth):
        return (yield self.create_event() | self.create_timeout())

    def do_all_of(self, depth):
        return (yield self.create_event() & self.create_timeout())

    def do_callback(self, depth):
        event = self.rng.choice([self.create_timeout(), *self.processes[-2:]])
        if not event.processed:
            event.callbacks.append(lambda _: self.log.append(("callback", self.env.now)))
        yield from ()

    def do_signal(self, depth):
        index = self.rng.randrange(len(self.signals))
        signal, self.signals[index] = self.signals[index], self.env.event()
        if self.rng.random() < 0.3:
            signal.fail(ValueError(index))
        else:
            signal.succeed(index)
        yield from ()

    def do_interrupt(self, depth):
        process = self.rng.choice(self.processes)
        if process.is_alive and process is not self.env.active_process:
            process.interrupt()
        yield from ()

    def do_spawn(self, depth):
        if depth < MAX_DEPTH:
            process = self.start_process(depth + 1)
            if self.rng.random() < 0.5:
                return (yield process)
        return None

    def do_join(self, depth):
        process = self.rng.choice(self.processes)
        return None if process is self.env.active_process else (yield process)

    def do_request(self, depth):
        return self.hold_request(self.resource.request())

    def do_priority_request(self, depth):
        return self.hold_request(self.priority_resource.request(self.rng.randrange(3)))

    def do_preemptive_request(self, depth):
        return self.hold_request(self.preemptive_resource.request(self.rng.randrange(3)))

    def do_store(self, depth):
        with (
            self.store.put(self.rng.randrange(100)) if self.rng.random() < 0.5 else self.store.get() as event
        ):
            return (yield event | self.create_timeout()).todict().get(event)

    def do_container(self, depth):
        with self.rng.choice([self.container.put, self.container.get])(self.rng.randint(1, 3)) as event:
            yield event | self.create_timeout()
        return self.container.level
