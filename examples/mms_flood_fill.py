"""A solver for the mms simulator: flood fill to the centre and back, until a run visits no new cell."""

from collections import deque

START_CELL = (0, 0)
CELL_OFFSETS = [(0, 1), (1, 0), (0, -1), (-1, 0)]  # by heading: north, east, south, west
STRAIGHT, RIGHT, BACK, LEFT = range(4)  # the heading after a turn is (heading + turn) % 4
SENSOR_TURNS = {"wallFront": STRAIGHT, "wallRight": RIGHT, "wallLeft": LEFT}
TURN_COMMANDS = {STRAIGHT: [], RIGHT: ["turnRight"], BACK: ["turnRight", "turnRight"], LEFT: ["turnLeft"]}


def send_request(command):
    """Send `command` to the simulator and return its response."""
    print(command, flush=True)
    return input()


def get_neighbour(cell, heading):
    x_offset, y_offset = CELL_OFFSETS[heading]
    return cell[0] + x_offset, cell[1] + y_offset


def get_centre_cells(width, height):
    return {(x, y) for x in ((width - 1) // 2, width // 2) for y in ((height - 1) // 2, height // 2)}


class Mouse:
    def __init__(self, width, height):
        self.cell = START_CELL
        self.heading = 0
        self.visited_cells = set()
        cells = {(x, y) for x in range(width) for y in range(height)}
        # Every edge is assumed to be open until a sensor reports a wall.
        self.open_neighbours = {
            cell: {get_neighbour(cell, heading) for heading in range(4)} & cells for cell in cells
        }

    def sense_walls(self):
        self.visited_cells.add(self.cell)
        print("setColor", *self.cell, "c")
        for sensor, turn in SENSOR_TURNS.items():
            heading = (self.heading + turn) % 4
            if send_request(sensor) == "true":
                print("setWall", *self.cell, "nesw"[heading])
                neighbour = get_neighbour(self.cell, heading)
                self.open_neighbours[self.cell].discard(neighbour)
                self.open_neighbours.get(neighbour, set()).discard(self.cell)

    def compute_distances(self, targets):
        """Search breadth-first from `targets` until the current cell has a distance."""
        distances = dict.fromkeys(targets, 0)
        queue = deque(targets)
        while queue and self.cell not in distances:
            cell = queue.popleft()
            for neighbour in self.open_neighbours[cell]:
                if neighbour not in distances:
                    distances[neighbour] = distances[cell] + 1
                    queue.append(neighbour)
        return distances

    def choose_turn(self, distances):
        """Return a turn towards an open neighbour that is nearer to the targets, or None."""
        for turn in (STRAIGHT, RIGHT, LEFT, BACK):
            neighbour = get_neighbour(self.cell, (self.heading + turn) % 4)
            is_nearer = distances.get(neighbour) == distances[self.cell] - 1
            if is_nearer and neighbour in self.open_neighbours[self.cell]:
                return turn
        return None

    def turn_and_advance(self, turn):
        for command in [*TURN_COMMANDS[turn], "moveForward"]:
            send_request(command)
        self.heading = (self.heading + turn) % 4
        self.cell = get_neighbour(self.cell, self.heading)

    def go_to(self, targets):
        """Drive to a cell in `targets`. Return False if none is reachable."""
        distances = self.compute_distances(targets)
        while self.cell in distances and self.cell not in targets:
            if self.cell not in self.visited_cells:
                self.sense_walls()
            turn = self.choose_turn(distances)
            if turn is None:  # a newly sensed wall has invalidated the distances
                distances = self.compute_distances(targets)
            else:
                self.turn_and_advance(turn)
        return self.cell in targets


def main():
    width = int(send_request("mazeWidth"))
    height = int(send_request("mazeHeight"))
    goal_cells = get_centre_cells(width, height)
    if START_CELL in goal_cells:
        send_request("turnRight")  # mms detects the goal only when a move or a turn ends there
        return
    mouse = Mouse(width, height)
    while True:
        previous_visited_count = len(mouse.visited_cells)
        has_reached_goal = mouse.go_to(goal_cells)
        if not has_reached_goal or len(mouse.visited_cells) == previous_visited_count:
            return
        mouse.go_to({START_CELL})


if __name__ == "__main__":
    main()
