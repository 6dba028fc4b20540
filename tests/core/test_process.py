import pickle
import time
from multiprocessing.connection import Connection

import psutil
import pytest

from cardio_ib_app import InputError
from cardio_ib_app.core.device import OutOfGpuMemory
from cardio_ib_app.core.process import run_in_process
from cardio_ib_app.core.progress import Cancelled, silent
from tests import workers

pytestmark = pytest.mark.spawns


def has_ended(pid):
    try:
        process = psutil.Process(pid)
        return not psutil.wait_procs([process], 20)[1] or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_cancelling_work_that_has_gone_quiet_ends_its_process_and_its_workers():
    seen = []

    def cancel_when_quiet(update):
        if update.fraction and update in seen:
            raise Cancelled
        seen.append(update)

    with pytest.raises(Cancelled):
        run_in_process(workers.keep_a_worker_busy, cancel_when_quiet, "Starting", "Died.")
    child, worker = map(int, seen[-1].stage.split())
    assert not psutil.pid_exists(child)
    assert has_ended(worker)


def test_cancelling_while_the_work_is_being_sent_does_not_close_the_pipe_under_it(monkeypatch):
    updates, was_closed = [], []

    def send_slowly(connection, _):
        time.sleep(1)
        was_closed.append(connection.closed)

    def cancel_once_sending(update):
        updates.append(update)
        if len(updates) > 1:
            raise Cancelled

    monkeypatch.setattr(Connection, "send_bytes", send_slowly)
    with pytest.raises(Cancelled):
        run_in_process(workers.refuse, cancel_once_sending, "Starting", "Died.")
    assert was_closed == [False]


def test_a_lack_of_gpu_memory_can_be_sent_between_processes():
    error = pickle.loads(pickle.dumps(OutOfGpuMemory()))
    assert (str(error), error.option) == (str(OutOfGpuMemory()), "device")


def test_an_error_or_a_crash_in_the_process_is_raised_here():
    with pytest.raises(InputError, match="No rate") as refused:
        run_in_process(workers.refuse, silent, "Starting", "Died.")
    assert refused.value.option == "rate"
    with pytest.raises(InputError, match="Died"):
        run_in_process(workers.crash, silent, "Starting", "Died.")
