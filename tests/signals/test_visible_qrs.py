import numpy as np
import pytest

from cardio_ib_app.core.learnt import learnt_arrays
from cardio_ib_app.core.progress import silent
from cardio_ib_app.learning import qrs_limits


@pytest.mark.long
def test_the_shipped_margins_are_those_learnt_and_meet_the_cardiologists_marks(shared_data):
    learnt = qrs_limits.learn(shared_data, silent)
    shipped = learnt_arrays("qrs-limits")["weights"]
    np.testing.assert_allclose(shipped, learnt.arrays["weights"], rtol=0.05, atol=0.05)
    for rate_hz in (100, 500):
        assert learnt.figures[f"qrs_{rate_hz}_hz_count"] == 100
        assert abs(learnt.figures[f"qrs_{rate_hz}_hz_bias_ms"]) < 6
        assert learnt.figures[f"qrs_{rate_hz}_hz_sd_ms"] < 10
