"""Work for `run_in_process`, which must be importable by the process that it spawns."""

import os
import time

from cardio_ib_app.core.errors import InputError
from cardio_ib_app.core.progress import Update, notify
from cardio_ib_app.core.workers import open_executor


def keep_a_worker_busy(progress):
    with open_executor(None, 1) as executor:
        worker = executor.submit(os.getpid).result()
        busy = executor.submit(time.sleep, 600)
        progress(Update(f"{os.getpid()} {worker}", 0.5))
        busy.result()


def refuse(progress):
    raise InputError("No rate.", option="rate")


def report_pid(progress):
    progress(Update("Working", 0.5, provisional="early"))
    return os.getpid()


def crash(progress):
    os._exit(1)


def warn_and_wait(progress):
    notify(progress, "Moved.")
    time.sleep(0.25)
