"""This version's costs beside another's, through the commands that both have."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from cardio_ib_app.core.errors import InputError
from cardio_ib_app.core.memory import ChildrensPeak
from cardio_ib_app.core.progress import Progress, Update

_SAMPLE_S = 0.05


class Cost(NamedTuple):
    wall_s: float
    cpu_s: float
    peak_gb: float


def measure_side_by_side(
    other: Path, patient: Sequence[str], records: Sequence[Path], progress: Progress
) -> dict[str, float]:
    """Times both versions on a new patient, and on each of these records after the first.

    `patient` holds the arguments of `reconstruct`, whose paths must be absolute. The records are
    reconstructed on the template. Each ratio is this version's figure over the other's.
    """
    if not (other / "cardio_ib_app" / "__main__.py").is_file():
        raise InputError(f"{other} holds no folder cardio_ib_app. Give a checkout of CardioIB.")
    if len(records) == 1:
        raise InputError("The first further ECG only pays for the start. Give two (--further-ecg).")
    checkouts = {"this": Path(__file__).parents[2], "other": other.resolve()}
    paths, found = [str(record.resolve()) for record in records], {}
    for done, (version, checkout) in enumerate(checkouts.items()):
        update = Update(f"Timing {checkout}", done / len(checkouts))
        found[version] = _costs(checkout, patient, paths, update, progress)
    found["ratio"] = {key: own / found["other"][key] for key, own in found["this"].items()}
    return {f"{key}_{version}": found[version][key] for key in found["this"] for version in found}


def _costs(
    checkout: Path, patient: Sequence[str], records: list[str], update: Update, progress: Progress
) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:

        def run(*arguments: str, out: str | None = None) -> Cost:
            out = out or tempfile.mkdtemp(dir=folder)
            return run_command(checkout, [*arguments, "--out", out], update, progress)

        # Kernels are compiled once for an installation, not once for a patient.
        run("simulate", out=folder)
        run("reconstruct", str(Path(folder) / "ecg.csv"))
        new = run("reconstruct", *patient)
        costs = {f"new_patient_{name}": value for name, value in new._asdict().items()}
        if records:
            first, every = run("reconstruct", records[0]), run("reconstruct", *records)
            costs["further_record_wall_s"] = (every.wall_s - first.wall_s) / (len(records) - 1)
            costs["further_record_cpu_s"] = (every.cpu_s - first.cpu_s) / (len(records) - 1)
            costs["further_record_peak_gb"] = every.peak_gb
    return costs


def run_command(
    checkout: Path, arguments: Sequence[str], update: Update, progress: Progress
) -> Cost:
    """Runs one of a checkout's commands in a new process with an empty cache, and watches it."""
    with tempfile.TemporaryDirectory() as cache, tempfile.TemporaryFile() as messages:
        peak, started, cpu_s = ChildrensPeak(), time.perf_counter(), 0.0
        process = psutil.Popen(
            [sys.executable, "-m", "cardio_ib_app", *arguments],
            cwd=checkout,
            env=os.environ | {"XDG_CACHE_HOME": cache, "PYTHONPATH": str(checkout)},
            stdout=subprocess.DEVNULL,
            stderr=messages,
        )
        try:
            while process.poll() is None:
                peak.sample()
                # The process may have ended meanwhile.
                with suppress(psutil.Error):
                    cpu_s = sum(process.cpu_times()[:4])
                progress(update)
                time.sleep(_SAMPLE_S)
        finally:
            if process.poll() is None:
                process.kill()
                process.wait()
        if process.returncode:
            messages.seek(0)
            last = " ".join(messages.read().decode(errors="replace").splitlines()[-2:])
            raise InputError(f"`{arguments[0]}` failed in {checkout}: {last}")
        return Cost(time.perf_counter() - started, cpu_s, peak.gb)
