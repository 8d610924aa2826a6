"""Playback of a run in the terminal, in SimPy's real-time environment."""

from math import inf

from simpy.rt import RealtimeEnvironment

from ..sim.errors import InputError
from ..sim.model import Model
from ..sim.run import Run
from ..sim.validation import validate_until

MIN_REALTIME_FACTOR = 1e-9
MAX_PACE_SECONDS = 3600


def watch_run(model: Model, seed: int, rep: int, until: float | None, pace: float) -> Run:
    """Show `model.sketch(run)` after each simulation time step, at `pace` seconds per time unit."""
    from rich.console import Console
    from rich.live import Live
    from rich.text import Text

    if not 0 <= pace <= MAX_PACE_SECONDS:
        raise InputError(f"--pace must be between 0 and {MAX_PACE_SECONDS} seconds, got {pace}")
    env = RealtimeEnvironment(factor=max(pace, MIN_REALTIME_FACTOR), strict=False)
    run = model.start(env, seed, rep)
    stop_time = validate_until(until) or inf
    console = Console()
    with Live(console=console, auto_refresh=False, vertical_overflow="visible") as display:
        while True:
            while env.peek() == env.now:
                env.step()
            if console.is_terminal:
                display.update(Text(model.sketch(run), no_wrap=True), refresh=True)
            else:
                print(model.sketch(run), end="\n\n", flush=True)
            if env.now == 0:
                env.sync()  # Otherwise the first ticks would be shortened by the time spent compiling.
            if env.peek() >= stop_time:
                return run
            env.step()
