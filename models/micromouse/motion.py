"""The speeds, accelerations and turn times of a mouse."""

from math import sqrt
from typing import Annotated, Self

import numpy as np
from pydantic import Field, ModelWrapValidatorHandler, model_validator

from ...sim.arrays import FloatArray
from ...sim.errors import InputError
from ...sim.parameters import Parameters
from ...sim.validation import validate_integer

type MotionValue = Annotated[float, Field(ge=0.001, le=1_000_000)]

CLASSIC_TURN_TIME_FACTOR = 1.2
"""A classic turn is twice as long as a half-size one, and is driven at 700 instead of 420 mm/s."""


class Motion(Parameters):
    """Specify the speeds and turn times of a mouse, in millimetres and seconds.

    The defaults are for half-size mazes; `Motion.classic()` is for 180 mm cells.

    Parameters
    ----------
    cell
        Side length of a cell.
    base_speed
        Speed during the search, and at both ends of a straight.
    top_speed
        Maximum speed on a straight.
    acceleration
        Acceleration and deceleration on a straight.
    turn
        Duration of a quarter turn, in the search and in runs without diagonals.
    diagonal_top_speed
        Maximum speed on a diagonal.
    diagonal_acceleration
        Acceleration and deceleration on a diagonal.
    turn_45
        Duration of a 45° turn into or out of a diagonal.
    turn_90
        Duration of a 90° turn between cell centres, in a run with diagonals.
    turn_135
        Duration of a 135° turn into or out of a diagonal.
    turn_180
        Duration of a 180° turn around a post.
    turn_diagonal_90
        Duration of a 90° turn from one diagonal to another.

    Raises
    ------
    InputError
        If a value is not between 0.001 and 1,000,000, a top speed is below `base_speed`, or `turn` is below
        `cell / top_speed`.

    Examples
    --------
    >>> from tickwise.models import Motion
    >>> Motion().straight_costs(3).round(4).tolist()
    [0.0, 0.287, 0.3923, 0.4775]
    """

    cell: MotionValue = 90
    base_speed: MotionValue = 420
    top_speed: MotionValue = 1500
    acceleration: MotionValue = 4200
    turn: MotionValue = 0.287
    diagonal_top_speed: MotionValue = 1200
    diagonal_acceleration: MotionValue = 3600
    turn_45: MotionValue = 0.257
    turn_90: MotionValue = 0.375
    turn_135: MotionValue = 0.465
    turn_180: MotionValue = 0.563
    turn_diagonal_90: MotionValue = 0.388

    @classmethod
    def classic(cls, **changes: float) -> Self:
        """Create the preset for 180 mm cells, whose turns take 20% longer than the defaults.

        Parameters
        ----------
        **changes
            Parameters that override the preset.

        Returns
        -------
        Motion
            The preset with `changes` applied.
        """
        straights = {"cell": 180, "base_speed": 700, "top_speed": 3000, "acceleration": 7000}
        diagonals = {"diagonal_top_speed": 2400, "diagonal_acceleration": 6000}
        turns = {
            name: round(CLASSIC_TURN_TIME_FACTOR * seconds, 3)
            for name, seconds in cls()
            if name.startswith("turn")
        }
        return cls(**straights | diagonals | turns | changes)

    @property
    def search_seconds_per_cell(self) -> float:
        """The duration of a one-cell move during the search."""
        return self.cell / self.base_speed

    def straight_costs(self, most: int) -> FloatArray:
        """Compute the cost of a straight of each length in a run without diagonals.

        Parameters
        ----------
        most
            Maximum length in cells, at least 1.

        Returns
        -------
        numpy.ndarray
            0 at index 0, and T(n) - T(1) + `turn` seconds at index n, where T is `compute_straight_times`.
        """
        times = self.compute_straight_times(validate_integer("most", most, 1))
        return np.concatenate([[0], times[1:] - times[1] + self.turn])

    def compute_straight_times(self, max_length: int) -> FloatArray:
        """Compute the duration of a straight of each length, entered and left at `base_speed`.

        Parameters
        ----------
        max_length
            Maximum length in cells.

        Returns
        -------
        numpy.ndarray
            Seconds for the lengths 0 to `max_length`.
        """
        return self._compute_trapezoidal_times(max_length, self.cell, self.top_speed, self.acceleration)

    def compute_diagonal_times(self, max_length: int) -> FloatArray:
        """Compute the duration of a diagonal of each length, entered and left at `base_speed`.

        Parameters
        ----------
        max_length
            Maximum length in half-steps.

        Returns
        -------
        numpy.ndarray
            Seconds for the lengths 0 to `max_length`.
        """
        self.validate_top_speed("diagonal_top_speed")
        return self._compute_trapezoidal_times(
            max_length, self.cell / sqrt(2), self.diagonal_top_speed, self.diagonal_acceleration
        )

    def validate_top_speed(self, name: str) -> None:
        """Raise `InputError` if a top speed is below `base_speed`.

        Parameters
        ----------
        name
            `"top_speed"` or `"diagonal_top_speed"`.
        """
        speed = getattr(self, name)
        if speed < self.base_speed:
            raise InputError(f"{name} must be at least base_speed ({self.base_speed:g}), got {speed:g}")

    def _compute_trapezoidal_times(
        self, max_length: int, unit_distance: float, top_speed: float, acceleration: float
    ) -> FloatArray:
        distances = unit_distance * np.arange(max_length + 1.0)
        # The distance spent accelerating and decelerating; the remainder is driven at top speed.
        ramp_distances = np.minimum(distances, (top_speed**2 - self.base_speed**2) / acceleration)
        peak_speeds = np.sqrt(self.base_speed**2 + acceleration * ramp_distances)
        return 2 * ramp_distances / (self.base_speed + peak_speeds) + (distances - ramp_distances) / top_speed

    @model_validator(mode="after")
    def _validate_speeds(self) -> Self:
        self.validate_top_speed("top_speed")
        min_turn_seconds = self.cell / self.top_speed
        if self.turn < min_turn_seconds:
            raise InputError(
                f"turn must be at least cell / top_speed ({min_turn_seconds:.3g} s) because it includes one "
                f"cell, got {self.turn:g}. The units are millimetres and seconds."
            )
        # The default is validated only when diagonals are planned.
        if "diagonal_top_speed" in self.model_fields_set:
            self.validate_top_speed("diagonal_top_speed")
        return self

    @model_validator(mode="wrap")
    @classmethod
    def _parse_preset_name(cls, value: object, handler: ModelWrapValidatorHandler[Self]) -> Self:
        is_classic = isinstance(value, str) and value.strip().lower() == "classic"
        return handler(cls.classic() if is_classic else value)
