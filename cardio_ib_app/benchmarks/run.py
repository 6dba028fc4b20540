"""The table of benchmarks, and running one by its name. Each is imported only when it runs."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from cardio_ib_app.anatomy.model import Anatomy
from cardio_ib_app.core.device import on_device
from cardio_ib_app.core.progress import Progress, notify
from cardio_ib_app.inverse.methods import DEFAULT_METHOD, DEFAULT_NETWORK

_NEW_SPACING_MM = 4.4


@dataclass(frozen=True)
class Benchmark:
    description: str
    takes: tuple[str, ...] = ()
    """Which of "anatomy" and the fields of `BenchmarkOptions` it uses."""
    method: str = DEFAULT_METHOD


@dataclass(frozen=True)
class BenchmarkOptions:
    ecg: Path | None = None
    method: str | None = None
    model: Path | None = None
    leads: str | None = None
    device: str = "auto"
    records: int = 16
    workers: int = 2


_SCORING = ("anatomy", "method", "model", "leads")
BENCHMARKS = {
    "simulator": Benchmark(
        "The simulator's speed against finitewave's, which must be installed.", ("anatomy",)
    ),
    "synthesis": Benchmark("A new transfer matrix, then 2,500 training beats.", ("anatomy",)),
    "new-patient": Benchmark(
        "From an empty cache to a result. Any network but svs first trains for minutes.",
        ("anatomy", "ecg", "method"),
    ),
    "cohort": Benchmark(
        "A batch's time and memory, against those of ten times the records. It takes minutes.",
        ("anatomy", "method"),
    ),
    "accuracy": Benchmark("Errors and times on unseen simulated beats.", _SCORING, DEFAULT_NETWORK),
    "mismatch": Benchmark(
        "Origins and scar in other bodies, from another simulation. It takes minutes.", _SCORING
    ),
    "origins": Benchmark(
        "Regions of origin from other bodies' 12 leads. It takes minutes.", ("anatomy",)
    ),
    "biventricular": Benchmark("The fit of beats from two sites. It takes minutes.", ("anatomy",)),
    "pacing": Benchmark(
        "Dyssynchrony and the LV pacing site from other bodies' 12 leads. It takes minutes.",
        ("anatomy",),
    ),
    "trust": Benchmark(
        "How often the trust check flags sound and faulty ECGs.", _SCORING, DEFAULT_NETWORK
    ),
    "shuffle": Benchmark("The shuffle distance's speed against NumPy's."),
    "reading": Benchmark("Reading long ECG records. It needs 1 GB in the temporary folder."),
    "window": Benchmark("How smoothly the window plays and responds. It opens one of its own."),
}


def measure(
    name: str,
    read: Callable[[float | None], Anatomy],
    is_template: bool,
    choices: BenchmarkOptions,
    progress: Progress,
) -> Mapping[str, object]:
    """Runs any benchmark but "window". `read` gives the anatomy at a spacing in mm."""
    method, device = choices.method or BENCHMARKS[name].method, choices.device
    leads, model, warn = choices.leads, choices.model, partial(notify, progress)
    if name == "simulator":
        from cardio_ib_app.benchmarks.simulator_speed import measure_simulator

        return on_device(device, partial(measure_simulator, read, progress=progress), warn)
    if name == "synthesis":
        from cardio_ib_app.benchmarks.costs import measure_synthesis

        return on_device(device, partial(measure_synthesis, read(None), progress=progress), warn)
    if name == "new-patient":
        from cardio_ib_app.benchmarks.costs import measure_new_patient

        # A template's network ships, but not for a heart cut a little differently.
        new_mm = _NEW_SPACING_MM if is_template else None
        return measure_new_patient(lambda: read(new_mm), choices.ecg, method, device, progress)
    if name == "cohort":
        from cardio_ib_app.benchmarks.cohort import measure_cohort

        return measure_cohort(
            read(None), method, device, choices.records, choices.workers, progress
        )
    if name == "shuffle":
        from cardio_ib_app.benchmarks.shuffle_speed import measure_shuffle

        return measure_shuffle(progress)
    if name == "reading":
        from cardio_ib_app.benchmarks.reading import measure_reading

        return measure_reading(progress)
    if name == "mismatch":
        from cardio_ib_app.benchmarks.mismatch import measure_mismatch

        return measure_mismatch(read, leads, method, model=model, progress=progress)
    if name == "origins":
        from cardio_ib_app.benchmarks.origins import measure_origins

        return measure_origins(read(None), progress)
    if name == "biventricular":
        from cardio_ib_app.benchmarks.biventricular import measure_biventricular

        return measure_biventricular(read(None), progress)
    if name == "pacing":
        from cardio_ib_app.benchmarks.resynchronisation import measure_resynchronisation

        return measure_resynchronisation(read(None), progress)
    if name == "trust":
        from cardio_ib_app.benchmarks.trust import measure_trust

        return measure_trust(read(None), leads, method, model=model, progress=progress)
    from cardio_ib_app.benchmarks.accuracy import measure_accuracy

    return measure_accuracy(read(None), leads, method, model=model, progress=progress)
