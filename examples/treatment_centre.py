"""A treatment centre with two pathways. Usage: tickwise run treatment_centre.py:TreatmentCentre --reps 50

The system is from Nelson, Foundations and Methods of Stochastic Simulation (2013), with the parameters of
Monks and Harper's treat-sim. Time is in minutes.
"""

from math import sqrt

from pydantic import PositiveInt

import tickwise as tw

HOURLY_RATES = [2.3667, 2.8, 8.8333, 10.4333, 14.8, 26.2667, 31.4, 18.0667, 16.4667]
HOURLY_RATES += [12.0333, 11.6, 28.8667, 18.0333, 11.5, 5.3, 4.0667, 2.2, 2.1]
SERVICE_TIMES = {
    "triage": tw.Exponential(3),
    "registration": tw.LogNormal(5, sqrt(2)),
    "examination": tw.TruncatedNormal(16, sqrt(3), low=0.5),
    "cubicle": tw.LogNormal(13.3, sqrt(2)),
    "trauma_room": tw.Exponential(90),
    "trauma_cubicle": tw.LogNormal(30, 2),
}
ROUTE_PROBABILITIES = {
    ("triage", "trauma_room", "trauma_cubicle"): 0.12,
    ("triage", "registration", "examination", "cubicle"): 0.88 * 0.6,
    ("triage", "registration", "examination"): 0.88 * 0.4,
}


class TreatmentCentre(tw.Model):
    """Patients visit the stations on their route. Each station's parameter is its number of servers."""

    triage: PositiveInt = 1
    registration: PositiveInt = 1
    examination: PositiveInt = 3
    cubicle: PositiveInt = 1
    trauma_room: PositiveInt = 2
    trauma_cubicle: PositiveInt = 1
    arrival_rate: tw.Schedule = tw.Schedule(HOURLY_RATES, every=60, cyclic=True)

    def process(self, env, run):
        run.set_observation_window(end=1140)
        stations = {name: run.add_resource(name, getattr(self, name)) for name in SERVICE_TIMES}
        service_times = {name: run.draws(name, distribution) for name, distribution in SERVICE_TIMES.items()}
        routes = run.draws("route", tw.Categorical(ROUTE_PROBABILITIES))

        def visit_centre(patient_index):
            # Sampling on arrival gives a patient the same service times in every scenario.
            visits = [(stations[name], next(service_times[name])) for name in next(routes)]
            for station, service_time in visits:
                yield from station.serve_entity(service_time)

        run.start_arrivals("patient", visit_centre, rate=self.arrival_rate, per=60)
