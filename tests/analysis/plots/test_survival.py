import numpy as np
import pandas as pd
import pytest

import tickwise as tw


def test_plot_survival_ends_at_surviving_proportion_when_times_are_infinite():
    times = np.array([1, 2, 3] + [np.inf] * 7)
    runs = pd.DataFrame({"rep": range(10), "failed": np.isfinite(times), "time": times})

    curve = tw.plot_survival(runs).lines[0]

    assert curve.get_xydata()[-1] == pytest.approx([3, 0.7])
