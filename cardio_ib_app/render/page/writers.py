"""A page as a picture, a vector drawing or a movie."""

import io
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np
from PIL import Image

from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.progress import Progress, Update
from cardio_ib_app.render.composition import Composition
from cardio_ib_app.render.page.encoder import encode_gif, encode_mp4
from cardio_ib_app.render.page.figure import title
from cardio_ib_app.render.page.layout import DRAWING, open_page
from cardio_ib_app.render.page.sheet import Sheet
from cardio_ib_app.render.page.typography import printable

_GIF_SAMPLES = 10


def write_figure(
    composition: Composition, sheet: Sheet, time_ms: float, path: Path, progress: Progress
) -> None:
    progress(Update(DRAWING, 0.1))
    suffix = path.suffix.lower()
    with open_page(composition, sheet) as page:
        if suffix in (".svg", ".pdf"):
            page.save(path, time_ms, printable(title(composition)), progress)
            return
        picture = Image.fromarray(page.picture(time_ms, progress)).convert("RGB")
    if suffix == ".png":
        picture.save(path, "PNG", dpi=(sheet.dpi, sheet.dpi))
        return
    # Through memory, since libtiff prints its own complaints about a full disk.
    image = io.BytesIO()
    picture.save(image, "TIFF", dpi=(sheet.dpi, sheet.dpi), compression="tiff_lzw")
    path.write_bytes(image.getbuffer())


def write_movie(
    composition: Composition,
    sheet: Sheet,
    moments: Array,
    rate_hz: int,
    path: Path,
    progress: Progress,
) -> None:
    """Writes a frame for each row of `moments`, which is a time in ms and a turn in degrees."""
    is_gif = path.suffix.lower() == ".gif"
    sampled = np.linspace(0, len(moments) - 1, _GIF_SAMPLES if is_gif else 0).astype(int)
    drawn = np.vstack([moments[sampled], moments])
    progress(Update("Drawing the movie", 0.0))
    with open_page(composition, sheet) as page:

        def reported() -> Iterator[Array]:
            for done, frame in enumerate(page.frames(drawn), start=1):
                progress(Update("Drawing the movie", done / len(drawn)))
                yield frame

        frames, size_px = reported(), page.figure.canvas.get_width_height()
        if is_gif:
            encode_gif(frames, islice(frames, len(sampled)), size_px, rate_hz, path)
        else:
            encode_mp4(frames, size_px, rate_hz, path)
