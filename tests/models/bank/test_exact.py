"""The simulation and `theory` against exact values, which the queueing oracle computes."""

import re
from ast import literal_eval
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd
import pytest
from support.corpus import CORPUS, needs_corpus
from support.oracles import queueing as oracle

import tickwise as tw
from tickwise.models import Bank

DAY_COUNT = 16
CUSTOMERS_PER_DAY = 4000
MAX_STANDARD_ERRORS = 4
DAY_MINUTES = 480
METRICS_WITHOUT_THEORY = ["empty_probability", "occupancy"]


def build_steady_state_bank(arrival_rate, line="shared", **params):
    close = CUSTOMERS_PER_DAY / arrival_rate
    return Bank(rate=60 * arrival_rate, line=line, close=close, warm_up=close / 8, **params)


@dataclass(frozen=True)
class MarkovianCase:
    """M/M/c, M/M/c/K or M/M/c+M. In all cases, rates are per minute."""

    arrival_rate: float
    mean_service_time: float
    server_count: int
    target_wait: float = 0
    capacity: int | None = None
    mean_patience: float | None = None

    def build_bank(self):
        return build_steady_state_bank(
            self.arrival_rate,
            service=tw.Exponential(self.mean_service_time),
            windows=self.server_count,
            target_wait=self.target_wait,
            room=self.capacity,
            patience=None if self.mean_patience is None else tw.Exponential(self.mean_patience),
        )

    def compute_expected(self):
        metrics = oracle.solve_markovian_queue(**vars(self))
        if self.capacity is None:
            del metrics["balked"], metrics["empty_probability"], metrics["occupancy"]
        if self.mean_patience is None:
            del metrics["abandoned"]
        return metrics


@dataclass(frozen=True)
class SingleServerCase:
    """M/G/1. The moments are stated, so that the expected values do not depend on `service.moments`."""

    arrival_rate: float
    service: tw.Distribution
    mean_service_time: float
    service_sd: float

    def build_bank(self):
        return build_steady_state_bank(self.arrival_rate, service=self.service, windows=1)

    def compute_expected(self):
        return oracle.solve_single_server_queue(self.arrival_rate, self.mean_service_time, self.service_sd)


@dataclass(frozen=True)
class PriorityCase:
    """Non-pre-emptive priorities, with exponential or constant service times."""

    arrival_rates: tuple[float, ...]
    service_means: tuple[float, ...]
    server_count: int = 1
    is_exponential: bool = True

    def build_bank(self):
        total_rate = sum(self.arrival_rates)
        distribution_class = tw.Exponential if self.is_exponential else tw.Constant
        classes = [
            {"share": rate / total_rate, "service": distribution_class(mean), "priority": index}
            for index, (rate, mean) in enumerate(zip(self.arrival_rates, self.service_means))
        ]
        return build_steady_state_bank(total_rate, classes=classes, windows=self.server_count)

    def compute_expected(self):
        service_sds = self.service_means if self.is_exponential else [0] * len(self.service_means)
        return oracle.solve_priority_queue(
            self.arrival_rates, self.service_means, service_sds, self.server_count
        )


@dataclass(frozen=True)
class ShortestQueueCase:
    """Join-the-shortest-queue, with exponential service times of mean 1."""

    arrival_rate: float
    server_count: int

    def build_bank(self):
        return build_steady_state_bank(
            self.arrival_rate, line="shortest", service=tw.Exponential(1), windows=self.server_count
        )

    @cache  # noqa: B019 (the cases are module constants, and these chains are the largest)
    def compute_expected(self):
        return oracle.solve_shortest_queue(self.arrival_rate, 1, self.server_count)


@dataclass(frozen=True)
class TransientCase:
    """An eight-hour M(t)/M/c day. Jockeying conserves work, so its mean wait is that of one queue."""

    hourly_rates: tuple[float, ...]
    mean_service_time: float
    server_count: int
    jockey: bool = False

    @property
    def period_length(self):
        return DAY_MINUTES / len(self.hourly_rates)

    def build_bank(self):
        return Bank(
            rate=tw.Schedule(self.hourly_rates, self.period_length),
            service=tw.Exponential(self.mean_service_time),
            windows=self.server_count,
            line="shortest" if self.jockey else "shared",
            jockey=self.jockey,
        )

    def compute_expected(self):
        arrival_rates = [rate / 60 for rate in self.hourly_rates]
        wait = oracle.compute_transient_pooled_wait(
            arrival_rates, self.period_length, self.mean_service_time, self.server_count
        )
        return {"wait": wait}


SHORTEST_QUEUE_CASES = [
    *(ShortestQueueCase(2 * utilisation, 2) for utilisation in (0.1, 0.3, 0.5, 0.7, 0.8, 0.9)),
    *(ShortestQueueCase(4 * utilisation, 4) for utilisation in (0.5, 0.7)),
]
SHARED_QUEUE_CASES = [
    MarkovianCase(0.8, 1, server_count=1, target_wait=5),
    MarkovianCase(9, 1 / 5, server_count=2, target_wait=0.5),
    MarkovianCase(9, 1 / 5, server_count=4, target_wait=0.1),
    MarkovianCase(2.4, 1 / 0.7, server_count=4, target_wait=1),
    MarkovianCase(10 / 3, 3, server_count=14, target_wait=0.33),
    *(MarkovianCase(1, 4.5, server_count, target_wait=5) for server_count in (5, 6, 7)),
    *(MarkovianCase(case.arrival_rate, 1, case.server_count) for case in SHORTEST_QUEUE_CASES),
    MarkovianCase(3, 1 / 2, server_count=2, capacity=5),
    MarkovianCase(50, 1 / 10, server_count=4, capacity=6),
    MarkovianCase(40, 1 / 30, server_count=3, capacity=7),
    MarkovianCase(10 / 3, 3, server_count=14, mean_patience=5),
    MarkovianCase(1, 4.5, server_count=4, mean_patience=10),
    SingleServerCase(0.5, tw.Constant(1), mean_service_time=1, service_sd=0),
    SingleServerCase(0.8, tw.Constant(1), mean_service_time=1, service_sd=0),
    SingleServerCase(0.8, tw.Gamma(1, 0.5**0.5), mean_service_time=1, service_sd=0.5**0.5),
    SingleServerCase(0.7, tw.LogNormal(1, 1.5), mean_service_time=1, service_sd=1.5),
    SingleServerCase(0.05, tw.Integers(1, 30), mean_service_time=15.5, service_sd=(899 / 12) ** 0.5),
    PriorityCase((0.3, 0.5), service_means=(1, 1)),
    PriorityCase((0.2, 0.3), service_means=(1, 2)),
    PriorityCase((0.2, 0.6), service_means=(0.5, 0.5), is_exponential=False),
    PriorityCase((0.9, 1.5), service_means=(1, 1), server_count=3),
]
TRANSIENT_CASES = [
    *(TransientCase((60,), 4.5, server_count, jockey=True) for server_count in (4, 5, 6, 7)),
    TransientCase((20, 35, 50, 75, 80, 45, 30, 40), 5, server_count=7),
]


def compute_metrics(run):
    """Extend the metrics of `run` with those that only the oracle reports."""
    customers = run["customers"]
    observed = customers[customers["arrival"] >= run.model.warm_up]
    entry_times = customers["arrival"][customers["outcome"] != "balked"].to_numpy()
    exit_times = np.sort(customers["end"].dropna())
    arrival_times = observed["arrival"]
    occupancy_on_arrival = entry_times.searchsorted(arrival_times) - exit_times.searchsorted(arrival_times)
    metrics = run.metrics | {
        "waited": (observed["wait"] > 0).mean(),
        "empty_probability": np.mean(occupancy_on_arrival == 0),
        "occupancy": occupancy_on_arrival.mean(),
    }
    for customer_class in run.model.classes:
        is_in_class = observed["class"] == customer_class.name
        metrics[f"wait of {customer_class.name}"] = observed["wait"][is_in_class].mean()
    return metrics


@pytest.mark.parametrize("case", SHARED_QUEUE_CASES + SHORTEST_QUEUE_CASES, ids=repr)
def test_simulation_matches_steady_state_values(case):
    bank = case.build_bank()

    days = pd.DataFrame([compute_metrics(bank.run(rep=rep)) for rep in range(DAY_COUNT)])

    for metric, expected in case.compute_expected().items():
        assert abs(days[metric].mean() - expected) < MAX_STANDARD_ERRORS * days[metric].sem(), metric


@pytest.mark.parametrize("case", TRANSIENT_CASES, ids=repr)
def test_simulation_matches_transient_pooled_wait(case):
    expected_wait = case.compute_expected()["wait"]
    t_quantile = 1.97  # Two-sided 95%, 199 degrees of freedom.

    pooled = tw.by_period(case.build_bank(), every=DAY_MINUTES, reps=200).loc[("00:00", "wait")]

    standard_error = (pooled["high"] - pooled["mean"]) / t_quantile
    assert abs(pooled["mean"] - expected_wait) < MAX_STANDARD_ERRORS * standard_error


@pytest.mark.parametrize("case", SHARED_QUEUE_CASES, ids=repr)
def test_theory_matches_steady_state_values(case):
    expected = pd.Series(case.compute_expected()).drop(METRICS_WITHOUT_THEORY, errors="ignore")

    exact = tw.theory(case.build_bank())

    assert exact[expected.index].to_dict() == pytest.approx(expected.to_dict(), rel=1e-6)


# The oracle itself, against the independently computed values of the corpus.

METRIC_NAME_MAP = {
    **dict.fromkeys(["Wq", "Wq_admitted", "Wq_all_arrivals"], "wait"),
    **dict.fromkeys(["pooled_mean_delay", "pooled_mean_wait"], "wait"),
    "W": "time_in_bank",
    "L": "occupancy",
    "Lq": "queue_length",
    "P0": "empty_probability",
    "P_wait": "waited",
    "P_wait_le_t": "service_level",
    "P_block": "balked",
    "P_abandon": "abandoned",
    "Wq_high": "wait of 0",
    "Wq_low": "wait of 1",
}


def parse_numbers(text):
    return tuple(float(number) for number in re.findall(r"\d+(?:\.\d+)?", text))


def parse_corpus_case(name, text):
    """Convert the `case` and `parameters` columns of the corpus file to a case."""
    fields = dict(part.split("=") for part in text.split(";") if "=" in part)
    server_count = int(fields.get("c", 1))
    if name.startswith("Law"):
        return TransientCase((60,), 4.5, int(fields["tellers"]), jockey=True)
    if name.startswith("M(t)"):
        return TransientCase(tuple(literal_eval(fields["arrivals_per_hour"])), 5, server_count)
    if "priority" in name:
        service = fields.get("service", "1,1")
        is_exponential = "deterministic" not in service
        return PriorityCase(
            parse_numbers(fields["lambda"]), parse_numbers(service), server_count, is_exponential
        )

    arrival_rate = float(fields["rho"]) * server_count if "rho" in fields else float(fields["lambda"])
    if name.startswith("join"):
        return ShortestQueueCase(arrival_rate, server_count)
    if "service" in fields:
        services = {
            "1": tw.Constant(1),
            "Erlang2": tw.Gamma(1, 0.5**0.5),
            "lognormal": tw.LogNormal(1, 1.5),
            "integers": tw.Integers(1, 30),
        }
        service = services[fields["service"].split()[0]]
        return SingleServerCase(arrival_rate, service, *service.moments)
    return MarkovianCase(
        arrival_rate,
        1 / float(fields["mu"]),
        server_count,
        target_wait=float(fields.get("t", 0)),
        capacity=int(fields["K"].split()[0]) if "K" in fields else None,
        mean_patience=float(fields["mean_patience"]) if "mean_patience" in fields else None,
    )


@needs_corpus
def test_oracle_matches_corpus_values():
    rows_by_case = pd.read_csv(CORPUS / "queues/exact.csv").groupby(["case", "parameters"])
    assert len(rows_by_case) == len(SHARED_QUEUE_CASES + SHORTEST_QUEUE_CASES + TRANSIENT_CASES)

    for (name, text), rows in rows_by_case:
        expected = dict(zip(rows["metric"].replace(METRIC_NAME_MAP), rows["value"]))
        metrics = parse_corpus_case(name, text).compute_expected()
        assert {metric: metrics[metric] for metric in expected} == pytest.approx(expected, rel=1e-6), text
