"""Turn a SimPy model into an answer: run it, sweep it, get intervals, see it."""

from .analysis.bank.breakdown import by_class, by_period, plot_breakdown
from .analysis.bank.fitting import BankFitResult, fit
from .analysis.bank.shifts import Shift
from .analysis.bank.staffing import staff
from .analysis.bank.staffing_result import StaffingResult
from .analysis.bank.theory import theory
from .analysis.estimation import EstimateResult, estimate
from .analysis.grid_estimation import estimate_grid
from .analysis.plots.animation import Animation, animate, picture
from .analysis.plots.profile import plot_by_time
from .analysis.plots.queues import plot_queue, plot_waits
from .analysis.plots.survival import plot_survival
from .analysis.plots.sweep import heatmap, plot
from .analysis.plots.timeline import plot_timeline
from .analysis.selection import SelectionResult, best
from .analysis.steady_state import SteadyStateResult, steady_state
from .analysis.summary import compare, summarize
from .analysis.survival import survival
from .analysis.tables.collection import collect_table
from .analysis.tables.profiles import summarize_by_time
from .analysis.tables.quantiles import estimate_quantile
from .models.scenario_files import load_scenario, save_scenario
from .sim.distributions import (
    Bernoulli,
    Categorical,
    Constant,
    Distribution,
    Duration,
    Empirical,
    Erlang,
    Exponential,
    Gamma,
    Integers,
    LogNormal,
    Normal,
    Triangular,
    TruncatedNormal,
    Uniform,
    Weibull,
)
from .sim.environment import Environment
from .sim.errors import InputError, RunError, TickwiseError
from .sim.model import Model
from .sim.monitors import Level
from .sim.resources import Resource
from .sim.run import Run
from .sim.schedule import Schedule
from .sim.study.store import load
from .sim.study.study import salvage
from .sim.study.sweep import sweep

__version__ = "0.1.0"

__all__ = [
    "Animation",
    "BankFitResult",
    "Bernoulli",
    "Categorical",
    "Constant",
    "Distribution",
    "Duration",
    "Empirical",
    "Environment",
    "Erlang",
    "EstimateResult",
    "Exponential",
    "Gamma",
    "InputError",
    "Integers",
    "Level",
    "LogNormal",
    "Model",
    "Normal",
    "Resource",
    "Run",
    "RunError",
    "Schedule",
    "SelectionResult",
    "Shift",
    "StaffingResult",
    "SteadyStateResult",
    "TickwiseError",
    "Triangular",
    "TruncatedNormal",
    "Uniform",
    "Weibull",
    "__version__",
    "animate",
    "best",
    "by_class",
    "by_period",
    "collect_table",
    "compare",
    "estimate",
    "estimate_grid",
    "estimate_quantile",
    "fit",
    "heatmap",
    "load",
    "load_scenario",
    "picture",
    "plot",
    "plot_breakdown",
    "plot_by_time",
    "plot_queue",
    "plot_survival",
    "plot_timeline",
    "plot_waits",
    "salvage",
    "save_scenario",
    "staff",
    "steady_state",
    "summarize",
    "summarize_by_time",
    "survival",
    "sweep",
    "theory",
]
