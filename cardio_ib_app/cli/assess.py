"""The `assess` command."""

import re
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from cardio_ib_app.cli import options
from cardio_ib_app.cli.console import console_progress, print_facts
from cardio_ib_app.core.errors import InputError


def assess(
    training: Annotated[
        Path, Argument(help="The training set: a .npy stack of 2-D or 3-D images.")
    ],
    syntheses: Annotated[Path, Argument(help="A stack of images that the model made.")],
    radius: Annotated[float, Option(metavar="R", help="The shuffle distance's radius, in pixels.")],
    crop: Annotated[
        str | None,
        Option(metavar="8:56,0:64", help="Crop the images: a start and a stop for each axis."),
    ] = None,
    resize: Annotated[
        str | None, Option(metavar="32x32", help="Resize the images, after any crop.")
    ] = None,
    as_json: options.AsJson = False,
) -> None:
    """Score a generative model of images by its specificity and generalisation.

    Specificity is the mean distance from a synthesis to the nearest training image.

    Generalisation is the reverse. Lower is better for both.
    """
    from cardio_ib_app.workflows.assess import assess

    ends = _whole_numbers("--crop", crop, r"\d+:\d+([ ,;]+\d+:\d+)*", "8:56,0:64")
    sizes = _whole_numbers("--resize", resize, r"\d+([ ,;xX×]+\d+)*", "32x32")
    with console_progress() as progress:
        found = assess(
            training,
            syntheses,
            radius,
            crop=list(zip(ends[::2], ends[1::2], strict=True)) if ends else None,
            resize=sizes,
            progress=progress,
        )
    counts = dict(zip(("training_images", "syntheses"), found.distances.shape, strict=True))
    print_facts({**found.figures(), **counts}, as_json)


def _whole_numbers(flag: str, text: str | None, pattern: str, example: str) -> list[int] | None:
    if text is None:
        return None
    if not re.fullmatch(pattern, text.strip()):
        raise InputError(f"{flag} is '{text}'. Write it as in {example}.")
    return [int(word) for word in re.findall(r"\d+", text)]
