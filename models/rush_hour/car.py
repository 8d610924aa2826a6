"""Cars and their ids."""

from collections.abc import Iterator
from itertools import product
from string import ascii_uppercase
from typing import NamedTuple

RED_CAR_ID = "X"

type Cell = tuple[int, int]
"""A zero-based (row, column)."""

type CarTuple = tuple[str, int, int, int, str]
"""The fields of a `Car` as a plain tuple."""


class Car(NamedTuple):
    """A car and its position on the board.

    Attributes
    ----------
    id
        One character, or up to 8 letters and digits. The red car is "X".
    row, column
        Zero-based coordinates of the top or left cell.
    length
        Number of cells, at least 2.
    orientation
        "H" for horizontal or "V" for vertical.

    Examples
    --------
    >>> from tickwise.models.rush_hour import Car
    >>> Car("A", row=0, column=3, length=2, orientation="V").cells
    [(0, 3), (1, 3)]
    """

    id: str
    row: int
    column: int
    length: int
    orientation: str

    @property
    def cells(self) -> list[Cell]:
        """The (row, column) of each cell that the car occupies, from the top or left."""
        if self.orientation == "H":
            return [(self.row, self.column + index) for index in range(self.length)]
        return [(self.row + index, self.column) for index in range(self.length)]

    def translate_by(self, distance: int) -> Car:
        """Return a copy that is moved along its orientation. The move is not validated.

        Parameters
        ----------
        distance
            Signed number of cells: right and down are positive.
        """
        car_id, row, column, length, orientation = self
        if orientation == "H":
            return Car(car_id, row, column + distance, length, orientation)
        return Car(car_id, row + distance, column, length, orientation)

    def get_direction_name(self, distance: float) -> str:
        """Return "left", "right", "up" or "down" for a move of this car.

        Parameters
        ----------
        distance
            Signed number of cells: right and down are positive.
        """
        if self.orientation == "H":
            return "right" if distance > 0 else "left"
        return "down" if distance > 0 else "up"


def generate_car_ids() -> Iterator[str]:
    """Yield ids for unnamed cars: the red car's id, the other letters A to Z, then AA to ZZ."""
    yield RED_CAR_ID
    yield from ascii_uppercase.replace(RED_CAR_ID, "")
    yield from map("".join, product(ascii_uppercase, repeat=2))
