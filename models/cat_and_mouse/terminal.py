"""A chase as text, for `--watch`."""

from .processes import Chase
from .rules import is_in_sight

HEADING_ARROWS = "^>v<"
MAX_VIEWPORT_HEIGHT = 40
MAX_VIEWPORT_WIDTH = 38  # two characters per cell and the border fit in 80 columns


def render_chase_text(chase: Chase) -> str:
    """Render the latest tick. Dots mark the cells that the cat sees, and the viewport follows the cat."""
    board = chase.board
    cat_cell, cat_heading = divmod(chase.cat.pose_history[-1], 4)
    mouse_cell, mouse_heading = divmod(chase.mouse.pose_history[-1], 4)

    def format_cell(cell: int) -> str:
        if cell == cat_cell:
            return "XX" if chase.is_caught else f"C{HEADING_ARROWS[cat_heading]}"
        if cell == mouse_cell:
            return f"M{HEADING_ARROWS[mouse_heading]}"
        if board.terrain.blocked.item(cell):
            return "##"
        if chase.cat.can_see and is_in_sight(cat_cell, cell, board.width, chase.sight):
            return ". "
        return "  "

    cat_row, cat_column = divmod(cat_cell, board.width)
    rows = _get_viewport_range(cat_row, MAX_VIEWPORT_HEIGHT, board.height)
    columns = _get_viewport_range(cat_column, MAX_VIEWPORT_WIDTH, board.width)
    lines = [
        "|" + "".join(format_cell(row * board.width + column) for column in columns) + "|" for row in rows
    ]
    border = "+" + "--" * len(columns) + "+"
    return "\n".join([format_status(chase, chase.tick_count), border, *lines, border])


def format_status(chase: Chase, tick: int) -> str:
    """Format the tick and, if it is the last, the outcome."""
    if tick < chase.tick_count or chase.next_tick:
        return f"Tick {tick}"
    if chase.is_caught:
        return f"Tick {tick}: caught"
    if chase.has_cycle:
        return f"Tick {tick}: never caught"
    return f"Tick {tick}: still free"


def _get_viewport_range(centre: int, max_length: int, board_length: int) -> range:
    start = max(0, min(centre - max_length // 2, board_length - max_length))
    return range(start, min(start + max_length, board_length))
