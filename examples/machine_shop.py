"""Machines that share a repairer. Usage: tickwise run machine_shop.py:MachineShop --repairer-count 1 2

The system is the Machine Shop example in SimPy's documentation. Time is in minutes.
"""

from pydantic import PositiveInt

import tickwise as tw

HIGH_PRIORITY, LOW_PRIORITY = 0, 1


class MachineShop(tw.Model):
    """A failure pre-empts a machine's part, and its repair pre-empts the repairer's other jobs."""

    machine_count: PositiveInt = 10
    repairer_count: PositiveInt = 1
    part_time: tw.Duration = tw.TruncatedNormal(10, 2)
    time_to_failure: tw.Duration = tw.Exponential(300)
    repair_time: tw.Duration = tw.Constant(30)

    def process(self, env, run):
        run.set_observation_window(end=4 * 7 * 24 * 60)
        run.state.part_count = 0
        repairers = run.add_resource("repairer", self.repairer_count, preemptive=True)

        def make_parts(machine, index):
            for part_time in run.draws(f"part {index}", self.part_time):
                yield from machine.serve_entity(part_time, LOW_PRIORITY)
                run.state.part_count += 1

        def break_machine(machine, index):
            repair_times = run.draws(f"repair {index}", self.repair_time)
            for uptime in run.draws(f"failure {index}", self.time_to_failure):
                yield env.timeout(uptime)
                with machine.request(HIGH_PRIORITY) as failure:
                    yield failure
                    yield from repairers.serve_entity(next(repair_times), HIGH_PRIORITY)

        def do_other_jobs():
            while True:
                yield from repairers.serve_entity(30, LOW_PRIORITY)

        for index in range(self.machine_count):
            machine = tw.Resource(env, preemptive=True)
            env.process(make_parts(machine, index))
            env.process(break_machine(machine, index))
        for _ in range(self.repairer_count):
            env.process(do_other_jobs())

    def measure(self, run):
        return {"part_count": run.state.part_count}
