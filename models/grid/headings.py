"""The four headings of the grid models, numbered clockwise so that a right turn adds 1."""

NORTH, EAST, SOUTH, WEST = range(4)
HEADING_NAMES = ("north", "east", "south", "west")

STRAIGHT, RIGHT, BACK, LEFT = range(4)
"""Relative turns: `(heading + turn) % 4` is the heading after the turn."""
