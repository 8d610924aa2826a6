"""A user-defined strategy. Run: tickwise cat-and-mouse --mouse greedy mice.py:roomy --reps 200"""


def roomy(view):
    """Maximise the path distance from the cat. Break ties by the number of open neighbours."""
    return max(view.options, key=lambda cell: (view.distance(cell, view.other), len(view.neighbours(cell))))
