import pytest
from PIL import Image
from support.example_models import Dice

import tickwise as tw
from tickwise.models import Bank, CatAndMouse


class TimeTitle(Dice):
    """Writes the simulation time in the title."""

    def draw(self, ax, run, time):
        ax.set_title(f"{time:g}")


@pytest.mark.parametrize(("time", "expected_title"), [(3, "3"), (None, "10")])
def test_picture_draws_at_time_or_at_end_of_run(time, expected_title):
    assert tw.picture(TimeTitle().run(), time).get_title() == expected_title


@pytest.mark.parametrize("model", [Bank(jockey=True), Bank(line="shared"), CatAndMouse(horizon=20)], ids=repr)
def test_animation_saves_distinct_frames(tmp_path, model):
    tw.animate(model.run(), frames=4).save(tmp_path / "run.gif")

    with Image.open(tmp_path / "run.gif") as gif:
        assert gif.n_frames == 4  # Pillow merges identical consecutive frames.


def test_animation_embeds_gif_in_html():
    assert "data:image/gif" in tw.animate(TimeTitle().run(), frames=2)._repr_html_()


def test_animate_rejects_model_without_draw():
    with pytest.raises(tw.InputError, match="Dice must define draw"):
        tw.animate(Dice().run())


def test_animate_rejects_frame_count_above_limit():
    with pytest.raises(tw.InputError, match="frames must be at most 1000, got 5000"):
        tw.animate(TimeTitle().run(), frames=5000)
