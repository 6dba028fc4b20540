"""The `bench` command."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from cardio_ib_app.cli import options
from cardio_ib_app.cli.console import print_facts, shown_progress
from cardio_ib_app.cli.groups import AnatomyFlags
from cardio_ib_app.core.device import choose_device
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.inverse.methods import DEFAULT_METHOD, DEFAULT_NETWORK

BENCHMARKS = (
    "simulator",
    "synthesis",
    "new-patient",
    "accuracy",
    "mismatch",
    "trust",
    "shuffle",
    "reading",
    "window",
)
_NEW_SPACING_MM = 4.4


def bench(
    name: Annotated[str, Argument(help=f"One of {', '.join(BENCHMARKS)}.")],
    body: AnatomyFlags,
    ecg: Annotated[
        Path | None, Option(metavar="FILE", help="For new-patient; by default a simulated beat.")
    ] = None,
    method: options.Method = None,
    model: options.Model = None,
    leads: options.Leads = None,
    device: options.Device = "auto",
    as_json: options.AsJson = False,
) -> None:
    """Measure speed, memory or accuracy on this machine."""
    if name not in BENCHMARKS:
        raise InputError(f"There is no benchmark '{name}'. Choose from {', '.join(BENCHMARKS)}.")
    spacing_mm = None
    if name == "new-patient" and not body.names_files:
        # A template's network ships, but not for a heart cut a little differently.
        spacing_mm = _NEW_SPACING_MM
    method = method or (DEFAULT_NETWORK if name in ("accuracy", "trust") else DEFAULT_METHOD)
    figures: Mapping[str, object]
    with shown_progress() as progress:
        anatomy = partial(body.read, progress, spacing_mm=spacing_mm)
        if name == "window":
            from cardio_ib_app.gui.bench import measure_window

            figures = measure_window()
        elif name == "simulator":
            from cardio_ib_app.benchmarks.simulator_speed import measure_simulator

            figures = measure_simulator(anatomy, choose_device(device), progress)
        elif name == "synthesis":
            from cardio_ib_app.benchmarks.costs import measure_synthesis

            figures = measure_synthesis(anatomy(), choose_device(device), progress)
        elif name == "new-patient":
            from cardio_ib_app.benchmarks.costs import measure_new_patient

            figures = measure_new_patient(anatomy, ecg, method, device, progress)
        elif name == "shuffle":
            from cardio_ib_app.benchmarks.shuffle_speed import measure_shuffle

            figures = measure_shuffle(progress)
        elif name == "reading":
            from cardio_ib_app.benchmarks.reading import measure_reading

            figures = measure_reading(progress)
        elif name == "mismatch":
            from cardio_ib_app.benchmarks.mismatch import measure_mismatch

            figures = measure_mismatch(anatomy, leads, method, model=model, progress=progress)
        elif name == "trust":
            from cardio_ib_app.benchmarks.trust import measure_trust

            figures = measure_trust(anatomy(), leads, method, model=model, progress=progress)
        else:
            from cardio_ib_app.benchmarks.accuracy import measure_accuracy

            figures = measure_accuracy(anatomy(), leads, method, model=model, progress=progress)
    print_facts(figures, as_json)
