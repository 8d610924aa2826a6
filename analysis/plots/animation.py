"""Still images and animations of any model that defines `draw` or has monitors."""

from __future__ import annotations

import io
from base64 import b64encode
from collections.abc import Callable, Sequence
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ...sim import look
from ...sim.atomic_write import write_atomically
from ...sim.errors import InputError
from ...sim.model import Model
from ...sim.run import Run
from ...sim.validation import validate_finite_number, validate_integer
from .history_axes import get_time_unit, validate_run

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_FRAME_COUNT = 1000
DEFAULT_MAX_FRAME_COUNT = 250
MAX_FPS = 50
LAST_FRAME_DURATION_MS = 1500


def picture(run: Run, time: float | None = None, *, ax: Axes | None = None) -> Axes:
    """Draw the state of a run at one simulation time.

    Parameters
    ----------
    run
        A run of a model that defines `draw`. Otherwise its monitored resources and flows are drawn.
    time
        Simulation time. Defaults to the last time in `Model.frames`, which is normally the end of the run.
    ax
        Axes to draw on. By default a new figure is created.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Raises
    ------
    InputError
        If the model has neither `draw` nor monitors, or `time` is not a finite number.

    Examples
    --------
    >>> import tickwise as tw
    >>> from tickwise.models import Bank
    >>> ax = tw.picture(Bank().run(seed=1), time=120)
    >>> ax.figure.savefig("bank.png")
    """
    return create_drawing(run).draw_picture(time, ax)


def animate(run: Run, frames: int | None = None, fps: float = 8) -> Animation:
    """Create an animation of a run.

    Parameters
    ----------
    run
        A run of a model that defines `draw`. Otherwise its monitored resources and flows are drawn.
    frames
        Number of frames, from 2 to 1,000, at evenly spaced times. By default the times are those of
        `Model.frames`, subsampled to at most 250.
    fps
        Frames per second, greater than 0 and at most 50.

    Returns
    -------
    Animation
        Plays in a notebook, and can be saved as a GIF.

    Raises
    ------
    InputError
        If the model has neither `draw` nor monitors, or `frames` or `fps` is out of range.

    Examples
    --------
    >>> import tickwise as tw
    >>> from tickwise.models import Bank
    >>> tw.animate(Bank().run(seed=1), frames=24)
    <Animation of 24 frames: ...>
    """
    _validate_drawable(run)
    if not 0 < validate_finite_number("fps", fps) <= MAX_FPS:
        raise InputError(f"fps must be greater than 0 and at most {MAX_FPS}, got {fps}")
    model_times = np.asarray(run.model.frames(run))
    if frames is None:
        frame_count = min(len(model_times), DEFAULT_MAX_FRAME_COUNT)
        indices = np.linspace(0, len(model_times) - 1, frame_count).round().astype(int)
        return Animation(run, model_times[indices].tolist(), fps)
    if validate_integer("frames", frames, minimum=2) > MAX_FRAME_COUNT:
        raise InputError(f"frames must be at most {MAX_FRAME_COUNT}, got {frames}")
    return Animation(run, np.linspace(model_times[0], model_times[-1], frames).tolist(), fps)


class Animation:
    """The result of `animate`, which plays in a notebook and can be saved as a GIF.

    The frames are rendered once, on first use.

    Attributes
    ----------
    run
        The animated run.
    times
        Simulation time of each frame.
    fps
        Frames per second.

    Examples
    --------
    >>> import tickwise as tw
    >>> from tickwise.models import Bank
    >>> animation = tw.animate(Bank(close=60).run(), frames=2)
    >>> animation.save("bank.gif")
    """

    def __init__(self, run: Run, times: Sequence[float], fps: float) -> None:
        self.run = run
        self.times = times
        self.fps = fps

    def save(self, path: str | PathLike[str]) -> None:
        """Write the animation to a GIF file.

        Parameters
        ----------
        path
            Output path. An existing file is overwritten.

        Raises
        ------
        InputError
            If `path` does not end in `.gif`.
        """
        if Path(path).suffix.lower() != ".gif":
            raise InputError(f"path of an animation must end in .gif, got {path}")
        write_atomically(path, self._gif_bytes)

    @cached_property
    def _gif_bytes(self) -> bytes:
        # Deferred: importing tickwise must not import matplotlib.
        from PIL.Image import Quantize

        from .frame_renderer import render_frames

        drawing = create_drawing(self.run)
        images = render_frames(drawing.draw_frame, self.times, drawing.figure_size)
        first_image, *later_images = (image.quantize(method=Quantize.FASTOCTREE) for image in images)
        durations_ms = [1000 / self.fps] * len(later_images) + [LAST_FRAME_DURATION_MS]
        buffer = io.BytesIO()
        first_image.save(
            buffer,
            "gif",
            save_all=True,
            append_images=later_images,
            duration=durations_ms,
            loop=0,
            optimize=False,
        )
        return buffer.getvalue()

    def _repr_html_(self) -> str:
        encoded_gif = b64encode(self._gif_bytes).decode()
        return f'<img alt="An animation of the run" src="data:image/gif;base64,{encoded_gif}">'

    def __repr__(self) -> str:
        return f"<Animation of {len(self.times)} frames: it plays in a notebook, or .save('run.gif')>"


class Drawing(NamedTuple):
    """How to draw a run."""

    run: Run
    draw_frame: Callable[[Axes, float], None]
    figure_size: tuple[float, float]

    def draw_picture(self, time: float | None, ax: Axes | None) -> Axes:
        time = self.run.model.frames(self.run)[-1] if time is None else validate_finite_number("time", time)
        ax = look.get_or_create_axes(ax, self.figure_size)
        self.draw_frame(ax, time)
        return ax


def create_drawing(run: Run) -> Drawing:
    """Use the model's `draw` or, without one, the picture of its resources and flows."""
    _validate_drawable(run)
    if _defines_draw(run.model):
        return Drawing(run, lambda ax, time: run.model.draw(ax, run, time), look.FIGURE_SIZE)
    from .network.drawing import NetworkDrawing  # Deferred: it imports matplotlib.

    network = NetworkDrawing(run.get_history(), type(run.model).__name__, get_time_unit(run))
    return Drawing(run, network.draw_frame, network.figure_size)


def _defines_draw(model: Model) -> bool:
    return type(model).draw is not Model.draw


def _validate_drawable(run: Run) -> None:
    validate_run(run)
    if not _defines_draw(run.model) and not run.get_history().has_monitors:
        raise InputError(
            f"{type(run.model).__name__} must define draw(self, ax, run, time), or call run.add_resource or "
            "run.start_arrivals, to be drawn or animated"
        )
