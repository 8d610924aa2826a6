import pytest
from support.example_models import CarWash

import tickwise as tw


def test_metrics_reject_name_of_parameter():
    class ConflictingCarWash(CarWash):
        wait: int = 1

    with pytest.raises(tw.InputError, match="'wait'"):
        _ = ConflictingCarWash().run().metrics
