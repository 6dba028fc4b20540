"""Work that leaves something behind if it is stopped badly."""

import signal
import subprocess
import sys
import tempfile
import time

from cardio_ib_app.core.progress import Update


def hold_a_scratch_folder(parent, has_signals, progress):
    if not has_signals:
        vars(signal).pop("pthread_kill", None)
    with tempfile.TemporaryDirectory(dir=parent) as folder:
        progress(Update(folder, 0.5))
        while True:
            time.sleep(600 if has_signals and sys.platform != "win32" else 0.01)


def hang_with_an_encoder(progress):
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    encoder = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(60)"])
    progress(Update(str(encoder.pid), 0.5))
    encoder.wait()
