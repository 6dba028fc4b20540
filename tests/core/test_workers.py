import os
import subprocess
import sys
from contextlib import closing
from functools import partial

import psutil
import pytest

from cardio_ib_app import InputError
from cardio_ib_app.core.progress import Cancelled, silent
from cardio_ib_app.core.workers import Worker, open_executor, run_in_process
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


def test_cancelling_while_the_work_is_being_sent_leaves_the_worker_usable():
    updates = []

    def cancel_once_sending(update):
        updates.append(update)
        if len(updates) > 1:
            raise Cancelled

    with closing(Worker()) as worker:
        with pytest.raises(Cancelled):
            worker.run(partial(print, bytes(50_000_000)), cancel_once_sending, "Starting", "Died.")
        assert worker.run(workers.report_pid, silent, "Starting", "Died.") != os.getpid()


def test_a_worker_outlasts_an_error_and_is_replaced_after_a_crash():
    updates = []
    with closing(Worker()) as worker:
        run = partial(worker.run, progress=updates.append, starting="Starting", died="Died.")
        first = run(workers.report_pid)
        with pytest.raises(InputError, match="No rate"):
            run(workers.refuse)
        assert run(workers.report_pid) == first
        with pytest.raises(InputError, match="Died"):
            run(workers.crash)
        assert run(workers.report_pid) != first
    assert sum(update.provisional == "early" for update in updates) == 3


@pytest.mark.parametrize("ending", ["pass", "os._exit(1)"])
def test_a_worker_that_is_never_closed_ends_with_its_program(ending):
    program = (
        "import os; from cardio_ib_app.core.workers import Worker; from tests import workers;"
        "worker = Worker(); pid = worker.run(workers.report_pid, lambda _: None, '', '');"
        f"print(pid, flush=True); {ending}"
    )
    ended = subprocess.run([sys.executable, "-c", program], capture_output=True, timeout=60)
    assert has_ended(int(ended.stdout))


def test_a_pool_whose_worker_is_killed_says_so():
    with pytest.raises(InputError, match="worker was killed"), open_executor(None, 2) as executor:
        executor.submit(workers.crash, None).result()


def test_an_error_or_a_crash_in_the_process_is_raised_here():
    with pytest.raises(InputError, match="No rate") as refused:
        run_in_process(workers.refuse, silent, "Starting", "Died.")
    assert refused.value.option == "rate"
    with pytest.raises(InputError, match="Died"):
        run_in_process(workers.crash, silent, "Starting", "Died.")
