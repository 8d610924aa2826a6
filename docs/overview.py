"""Render overview.png, the figure in the README. Run as `python docs/overview.py`."""

from pathlib import Path

import matplotlib.pyplot as plt

import tickwise as tw
from tickwise.models import Bank, CatAndMouse, Micromouse, RushHour

figure, axes = plt.subplots(1, 4, figsize=(16, 3.6), layout="constrained")
bank_ax, cat_and_mouse_ax, micromouse_ax, rush_hour_ax = axes

runs = tw.sweep(Bank(), {"windows": range(5, 10), "line": ["shortest", "shared"]}, reps=200)
tw.plot(runs, "wait", x="windows", hue="line", ax=bank_ax)
tw.picture(CatAndMouse(mouse="greedy").run(seed=3), ax=cat_and_mouse_ax)
tw.picture(Micromouse(diagonals=True).run(), ax=micromouse_ax)
tw.picture(RushHour().run(), time=0, ax=rush_hour_ax)

figure.savefig(Path(__file__).with_suffix(".png"), dpi=100)
