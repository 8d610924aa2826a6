import pandas as pd
import pytest
from support.example_models import Dice

import tickwise as tw
from tickwise.models import Bank, CatAndMouse, Micromouse, RushHour


def test_sweep_infers_dtype_of_each_metric():
    expected_dtypes = {
        "score": "float64",
        "total": "int64",
        "first_is_one": "bool",
        "optional_integer": "float64",
        "optional_boolean": "boolean",
        "first_parity": "str",
    }

    runs = tw.sweep(Dice(), {"sides": [8, 6], "bonus": [0, 1]}, reps=6, seed=4)

    assert runs.dtypes.astype(str).to_dict() == expected_dtypes


@pytest.mark.parametrize("model_class", [Bank, CatAndMouse, Micromouse, RushHour])
def test_sweep_builds_one_data_frame_when_model_is_built_in(model_class, monkeypatch):
    original_init = pd.DataFrame.__init__
    frames = []

    def record_init(frame, *args, **kwargs):
        original_init(frame, *args, **kwargs)
        frames.append(frame)

    monkeypatch.setattr(pd.DataFrame, "__init__", record_init)

    tw.sweep(model_class(), reps=5)

    assert len(frames) == 1
