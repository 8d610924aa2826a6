"""Cat and mouse in Mesa: a BFS cat, a greedy mouse, no loop breaker. The planners are the baseline's."""

from math import inf

import mesa
from mesa.discrete_space import CellAgent, OrthogonalVonNeumannGrid

from ..yardsticks.chase import distances as compute_distances
from ..yardsticks.chase import exits as generate_moves
from ..yardsticks.chase import walk as get_default_move


class Animal(CellAgent):
    """An agent whose moves are (coordinate, heading) pairs."""

    def __init__(self, model, cell):
        super().__init__(model)
        self.cell = cell
        self.heading = 0

    def plan_move(self):
        model = self.model
        opponent = model.mouse if self is model.cat else model.cat
        position = self.cell.coordinate
        opponent_position = opponent.cell.coordinate
        moves = []
        if model.is_in_sight(position, opponent_position):
            moves = list(generate_moves(model.free_cells, position, self.heading))
        if moves:
            self.next_move = self.choose_move(position, opponent_position, moves)
        else:
            self.next_move = get_default_move(model.free_cells, position, self.heading)

    def apply_move(self):
        position, self.heading = self.next_move
        self.cell = self.model.grid[position]


class Cat(Animal):
    def choose_move(self, position, mouse_position, moves):
        model = self.model

        def is_free_and_visible(cell):
            return cell in model.free_cells and model.is_in_sight(position, cell)

        distances = compute_distances(is_free_and_visible, mouse_position, dict(moves))
        return min(moves, key=lambda move: distances.get(move[0], inf))


class Mouse(Animal):
    def choose_move(self, position, cat_position, moves):
        distances = compute_distances(self.model.free_cells.__contains__, cat_position, dict(moves))
        return max(moves, key=lambda move: distances.get(move[0], inf))


class Chase(mesa.Model):
    def __init__(self, rows, sight):
        super().__init__(rng=0)
        symbols = {
            (row, column): symbol for row, text in enumerate(rows) for column, symbol in enumerate(text)
        }
        self.sight = sight
        self.free_cells = {cell for cell, symbol in symbols.items() if symbol != "*"}
        self.grid = OrthogonalVonNeumannGrid((len(rows), len(rows[0])), random=self.random)
        start_cells = {symbol: self.grid[cell] for cell, symbol in symbols.items() if symbol in "CM"}
        self.cat = Cat(self, start_cells["C"])
        self.mouse = Mouse(self, start_cells["M"])

    def is_in_sight(self, position, target):
        return abs(position[0] - target[0]) <= self.sight and abs(position[1] - target[1]) <= self.sight

    def step(self):
        self.agents.do("plan_move")
        self.agents.do("apply_move")


def run_episode(rows, sight=3, horizon=200):
    """Return the tick of capture, or None if the mouse survives `horizon` ticks."""
    chase = Chase(rows, sight)
    for tick in range(1, horizon + 1):
        chase.step()
        if chase.cat.cell is chase.mouse.cell:
            return tick
    return None
