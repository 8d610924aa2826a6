"""The default picture of a model with monitors."""

import random
from itertools import combinations
from math import inf

import numpy as np
import pytest
from matplotlib.transforms import Bbox
from PIL import Image
from support.monitored_models import Network, Scripted

import tickwise as tw
from tickwise.analysis.plots.network.flows import build_flow_graph
from tickwise.analysis.plots.network.layout import compute_layout
from tickwise.analysis.plots.network.states import BUSY, FAILED, IDLE, OFF_SHIFT, ResourceStates


def list_texts(ax):
    return [text.get_text() for text in ax.texts]


def test_flow_graph_counts_moves():
    run = Network(routes=[["a", "b"], ["a", "b", "a"], []], service_time=1, job_count=6).run()
    a, b, source, exit_node = range(4)

    assert build_flow_graph(run.get_history()).counts == {
        (source, a): 4,
        (a, b): 4,
        (b, a): 2,
        (a, exit_node): 2,
        (b, exit_node): 2,
        (source, exit_node): 2,
    }


@pytest.mark.parametrize(("visit_count", "expected_sources"), [(1, ["start"]), (5, [])])
def test_flow_graph_adds_source_unless_entities_keep_returning(visit_count, expected_sources):
    run = Scripted(resources={"a": {}}, entities=[(0, [("a", 1)] * visit_count)]).run()

    assert [name for name, _ in build_flow_graph(run.get_history()).sources] == expected_sources


def test_layout_follows_flow_from_left_to_right():
    run = Scripted(
        resources={"c": {}, "a": {}, "b": {}}, entities=[(0, [("a", 1), ("b", 1), ("c", 1)])]
    ).run()

    c, a, b, source, exit_box = compute_layout(build_flow_graph(run.get_history())).boxes

    assert source.left < a.left < b.left < c.left < exit_box.left


@pytest.mark.parametrize("seed", range(12))
def test_layout_keeps_boxes_clear_of_boxes_and_edges(seed):
    rng = random.Random(seed)
    names = list(map(str, range(rng.randint(1, 20))))
    routes = [rng.choices(names, k=rng.randint(0, 6)) for _ in range(rng.randint(1, 20))]

    layout = compute_layout(build_flow_graph(Network(routes=routes).run().get_history()))

    boxes = [Bbox.from_bounds(*box).padded(-0.01) for box in layout.boxes]
    assert not any(first.overlaps(second) for first, second in combinations(boxes, 2))
    for route in layout.routes.values():
        points = np.linspace(route.points[:-1], route.points[1:], 20).reshape(-1, 2)
        assert not any(box.count_contains(points) for box in boxes)


def test_resource_states_distinguish_servers():
    options = {"capacity": tw.Schedule({0: 2, 3: 3}), "time_to_failure": 4, "repair_time": 2}
    run = Scripted(resources={"a": options}, entities=[(0, [("a", 2)])]).run(until=9)

    states = ResourceStates(run.get_history().resources["a"])

    assert states.get_state(1).server_states == [BUSY, IDLE, OFF_SHIFT]
    assert states.get_state(5).server_states == [FAILED, FAILED, IDLE]


@pytest.mark.parametrize(
    ("capacity", "expected_texts"),
    [(1, {"29 waiting", "1/1 busy"}), (500, {"0 waiting", "30/500 busy"}), (inf, {"30/∞ busy"})],
)
def test_picture_shows_counts_at_time(capacity, expected_texts):
    run = Network(routes=[["a"]], capacity=capacity, service_time=100).run()

    assert expected_texts | {"30 arrived", "0 departed"} <= set(list_texts(tw.picture(run, 30)))


def test_picture_shows_name_literally():
    ax = tw.picture(Network(routes=[[r"$\bad{$"]]).run())

    ax.figure.canvas.draw()

    assert r"$\bad{$" in list_texts(ax)


def test_animate_renders_model_without_draw(tmp_path):
    tw.animate(Network(routes=[["a", "b"]]).run(), frames=3).save(tmp_path / "run.gif")

    with Image.open(tmp_path / "run.gif") as image:
        assert image.n_frames == 3
