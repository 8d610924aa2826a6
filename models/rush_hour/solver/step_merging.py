"""Reordering of a solution's steps into fewer, longer slides. The number of steps does not change."""

from ..moves import split_into_unit_steps
from .packed_board import FIRST_CELL, IndexedMoves, PuzzleArrays


def merge_steps_into_slides(arrays: PuzzleArrays, steps: IndexedMoves) -> IndexedMoves:
    """Merge each unit step into an earlier slide of its car if possible, then into a later one."""
    segments = arrays.car_segments.tolist()
    slides = _merge_steps_forward(segments, steps)
    # `segments` is now the final position, from which the reversed solution starts.
    reversed_slides = _merge_steps_forward(segments, _reverse_moves(split_into_unit_steps(slides)))
    return _reverse_moves(reversed_slides)


def _reverse_moves(moves: IndexedMoves) -> IndexedMoves:
    return [(car, -distance) for car, distance in reversed(moves)]


def _merge_steps_forward(segments: list[list[int]], steps: IndexedMoves) -> IndexedMoves:
    """Add each step to its car's last slide, if the entered cell was free by then. Updates `segments`."""
    slides: IndexedMoves = []
    extendable_slides: dict[tuple[int, int], int] = {}  # (car, direction) -> index in `slides`
    vacating_slides: dict[int, int] = {}  # cell -> index of the last slide that vacated it
    for car, direction in steps:
        first_cell, stride, length = segments[car]
        last_cell = first_cell + (length - 1) * stride
        if direction > 0:
            vacated_cell, entered_cell = first_cell, last_cell + stride
        else:
            vacated_cell, entered_cell = last_cell, first_cell - stride
        segments[car][FIRST_CELL] += direction * stride
        extendable_slides.pop((car, -direction), None)
        slide_index = extendable_slides.get((car, direction), -1)
        if slide_index >= vacating_slides.get(entered_cell, 0):
            slides[slide_index] = car, slides[slide_index][1] + direction
        else:
            slide_index = len(slides)
            extendable_slides[car, direction] = slide_index
            slides.append((car, direction))
        vacating_slides[vacated_cell] = slide_index
    return slides
