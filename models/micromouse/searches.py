"""The built-in searches. A search takes the mouse and yields the heading of each move."""

from collections.abc import Iterator

from ..grid.headings import BACK, LEFT, RIGHT, STRAIGHT
from .mouse import Mouse


def search_flood_fill(mouse: Mouse) -> Iterator[int]:
    """Move to a goal, then explore until the optimal path is proved."""
    yield from mouse.go_to()
    if mouse.in_goal:
        yield from mouse.prove()


def follow_left_wall(mouse: Mouse) -> Iterator[int]:
    """Take the leftmost open heading in every cell."""
    return _follow_wall(mouse, (LEFT, STRAIGHT, RIGHT, BACK))


def follow_right_wall(mouse: Mouse) -> Iterator[int]:
    """Take the rightmost open heading in every cell."""
    return _follow_wall(mouse, (RIGHT, STRAIGHT, LEFT, BACK))


def _follow_wall(mouse: Mouse, turn_order: tuple[int, ...]) -> Iterator[int]:
    """Take the first open turn until the mouse is in a goal, has no exit, or would repeat a move."""
    previous_moves: set[tuple[int, int]] = set()
    while not mouse.in_goal:
        headings = ((mouse.heading + turn) % 4 for turn in turn_order)
        heading = next(filter(mouse.is_open, headings), None)
        if heading is None or (mouse.lattice_index, heading) in previous_moves:
            return
        previous_moves.add((mouse.lattice_index, heading))
        yield heading


SEARCHES_BY_NAME = {
    "flood": search_flood_fill,
    "left_wall": follow_left_wall,
    "right_wall": follow_right_wall,
}
