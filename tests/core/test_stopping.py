from functools import partial
from multiprocessing.process import BaseProcess

import pytest

from cardio_ib_app.core.progress import Cancelled
from cardio_ib_app.core.workers import run_in_process
from tests.core import stoppable
from tests.core.test_workers import has_ended

pytestmark = pytest.mark.spawns


@pytest.fixture(autouse=True)
def _terminate_as_windows_does(monkeypatch):
    monkeypatch.setattr(BaseProcess, "terminate", BaseProcess.kill)
    # A busy machine must not cut the unwinding short.
    monkeypatch.setattr("cardio_ib_app.core.workers._GRACE_S", 2.0)


def cancelled_stage(work):
    """Cancels the work at its first report, and returns what that said."""

    def cancel(update):
        if update.fraction:
            raise Cancelled(update.stage)

    with pytest.raises(Cancelled) as cancelled:
        run_in_process(work, cancel, "Starting", "Died.")
    return str(cancelled.value)


@pytest.mark.parametrize("has_signals", [True, False])
def test_cancelled_work_removes_its_scratch_files(tmp_path, has_signals):
    folder = cancelled_stage(partial(stoppable.hold_a_scratch_folder, tmp_path, has_signals))
    assert folder.startswith(str(tmp_path))
    assert not list(tmp_path.iterdir())


def test_work_that_has_to_be_killed_leaves_no_program_running():
    assert has_ended(int(cancelled_stage(stoppable.hang_with_an_encoder)))
