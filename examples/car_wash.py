"""A user-defined model. Usage: tickwise run car_wash.py:CarWash --bays 1 2 3 --reps 50"""

import simpy
from pydantic import PositiveInt

import tickwise as tw


class CarWash(tw.Model):
    """Cars queue for a washing bay. Time is in minutes.

    Parameters
    ----------
    bays
        Number of washing bays.
    gap
        Time between two arrivals.
    wash
        Time to wash one car.
    """

    bays: PositiveInt = 2
    gap: tw.Duration = tw.Exponential(4)
    wash: tw.Duration = tw.Uniform(4, 9)

    def process(self, env, run):
        bays = simpy.Resource(env, self.bays)
        gaps = run.draws("gap", self.gap)
        wash_times = run.draws("wash", self.wash)
        while env.now < 600:
            yield env.timeout(next(gaps))
            env.process(self.wash_car(env, run, bays, next(wash_times)))

    def wash_car(self, env, run, bays, wash_time):
        arrival_time = env.now
        with bays.request() as request:
            yield request
            run.record("cars", wait=env.now - arrival_time)
            yield env.timeout(wash_time)

    def measure(self, run):
        return {"wait": run.column("cars", "wait").mean()}
