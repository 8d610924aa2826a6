"""The cars and walls on a board, and their validation.

The parsers, the solver and the generator exchange a `BoardState`. `Puzzle` is the public class above them.
"""

from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

from ...sim.errors import InputError
from ...sim.formatting import truncate_repr
from ...sim.validation import is_integer, validate_list
from .car import RED_CAR_ID, Car, Cell

EMPTY_SYMBOL = "."
WALL_SYMBOL = "#"
DEFAULT_SIZE = 6
MIN_SIZE = 3
MAX_SIZE = 16
MIN_CAR_LENGTH = 2
MAX_ID_LENGTH = 8


class BoardState(NamedTuple):
    """A valid position, built by `make_board_state`. `cars` has the red car first, then the others by id."""

    cars: tuple[Car, ...]
    size: int
    walls: frozenset[Cell]

    @property
    def exit_distance(self) -> int:
        """The number of cells between the red car and the right edge."""
        red_car = self.cars[0]
        return self.size - red_car.column - red_car.length

    def build_occupancy_map(self) -> dict[Cell, str]:
        """Map each occupied cell to a car id or `WALL_SYMBOL`. Raise `InputError` on an overlap."""
        occupancy = dict.fromkeys(self.walls, WALL_SYMBOL)
        for car in self.cars:
            for cell in car.cells:
                if cell in occupancy:
                    raise InputError(f"car {car.id} overlaps {describe_occupant(occupancy[cell])}")
                occupancy[cell] = car.id
        return occupancy

    def apply_moves(self, moves: Iterable[tuple[str, int]]) -> BoardState:
        """Return the state after the (id, signed distance) `moves`. Only the final state is validated."""
        cars_by_id = {car.id: car for car in self.cars}
        for car_id, distance in moves:
            cars_by_id[car_id] = cars_by_id[car_id].translate_by(distance)
        return make_board_state(cars_by_id.values(), self.size, self.walls)


def make_board_state(cars: Iterable[object], size: object, walls: Iterable[object] = ()) -> BoardState:
    """Validate the arguments and sort the cars. Raise `InputError` if they are not a valid position."""
    size = validate_size(size)
    valid_cars = [_validate_car(car, size) for car in validate_list("cars", cars)]
    valid_cars.sort(key=lambda car: (car.id != RED_CAR_ID, car.id))
    valid_walls = frozenset(_validate_wall(wall, size) for wall in validate_list("walls", walls))
    _check_unique_ids(valid_cars)
    _check_red_car(valid_cars)
    state = BoardState(tuple(valid_cars), size, valid_walls)
    state.build_occupancy_map()  # raises on an overlap
    return state


def validate_size(size: object) -> int:
    """Return `size` as an int, or raise `InputError` if it is not a supported side length."""
    if not is_integer(size) or not MIN_SIZE <= size <= MAX_SIZE:
        raise InputError(f"size must be an integer from {MIN_SIZE} to {MAX_SIZE}, got {truncate_repr(size)}")
    return int(size)


def describe_occupant(occupant: str) -> str:
    """Format a value of an occupancy map for an error message."""
    return "a wall" if occupant == WALL_SYMBOL else f"car {occupant}"


def _is_valid_id(car_id: object) -> bool:
    if not isinstance(car_id, str):
        return False
    if len(car_id) == 1:
        return car_id.isprintable() and car_id not in (EMPTY_SYMBOL, WALL_SYMBOL, " ")
    return len(car_id) <= MAX_ID_LENGTH and car_id.replace("_", "").isalnum()


def _validate_car(value: object, size: int) -> Car:
    if not isinstance(value, tuple | list) or len(value) != len(Car._fields):
        raise InputError(f"a car must be (id, row, column, length, 'H' or 'V'), got {truncate_repr(value)}")
    car_id, row, column, length, orientation = value
    if not _is_valid_id(car_id):
        raise InputError(
            f"a car id must be one printable character other than '{EMPTY_SYMBOL}', '{WALL_SYMBOL}' and "
            f"space, or up to {MAX_ID_LENGTH} letters and digits, got {truncate_repr(car_id)}"
        )
    if orientation not in ("H", "V"):
        raise InputError(f"car {car_id}: orientation must be 'H' or 'V', got {truncate_repr(orientation)}")
    if not (is_integer(row) and is_integer(column) and is_integer(length)):
        raise InputError(
            f"car {car_id}: row, column and length must be integers, "
            f"got {truncate_repr((row, column, length))}"
        )
    if length < MIN_CAR_LENGTH:
        raise InputError(f"car {car_id}: length must be at least {MIN_CAR_LENGTH}, got {length}")
    lane, offset = (row, column) if orientation == "H" else (column, row)
    if not (0 <= lane < size and 0 <= offset <= size - length):
        raise InputError(
            f"car {car_id} must be inside the {size}x{size} board, "
            f"got zero-based row {row}, column {column} and length {length}"
        )
    return Car(car_id, int(row), int(column), int(length), orientation)


def _validate_wall(value: object, size: int) -> Cell:
    if isinstance(value, tuple | list) and len(value) == 2:
        row, column = value
        if is_integer(row) and is_integer(column) and 0 <= row < size and 0 <= column < size:
            return int(row), int(column)
    raise InputError(
        f"a wall must be a (row, column) inside the {size}x{size} board, got {truncate_repr(value)}"
    )


def _check_unique_ids(sorted_cars: list[Car]) -> None:
    for car, next_car in pairwise(sorted_cars):
        if car.id == next_car.id:
            raise InputError(f"cars must have unique ids, got {car.id!r} more than once")


def _check_red_car(sorted_cars: list[Car]) -> None:
    if not sorted_cars or sorted_cars[0].id != RED_CAR_ID:
        raise InputError(f"there is no red car: one car must have the id {RED_CAR_ID!r} (upper case)")
    if sorted_cars[0].orientation != "H":
        raise InputError(
            f"the red car {RED_CAR_ID} must be horizontal, got a vertical car. The exit is on the right edge."
        )
