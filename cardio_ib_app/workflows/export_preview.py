"""What an export will look like, drawn by the exporting code in a process that stays warm."""

import threading
from concurrent.futures import Future, wait
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.core.progress import Progress, Update
from cardio_ib_app.core.workers import CRASHES, ProcessPool
from cardio_ib_app.render.page.sheet import MM_PER_IN
from cardio_ib_app.workflows.export import NO_OPENGL, chosen_views, shown_ms
from cardio_ib_app.workflows.export_options import RATES_HZ, Options

if TYPE_CHECKING:
    from cardio_ib_app.render.composition import Composition
    from cardio_ib_app.render.scene.offscreen import OffscreenRenderer

_POLL_S = 0.05
_in_worker: dict[str, "Composition"] = {}
_worker_lifetime = ExitStack()


@dataclass(frozen=True, eq=False)
class Preview:
    summary: str
    pixels: Array | None = None
    """The shape is rows × columns × RGBA."""
    table: list[list[str]] = field(default_factory=list)
    """An export of data shows a heading and then some rows."""


class Previewer:
    """Draws previews of one composition. It serves one thread at a time."""

    def __init__(self, composition: "Composition") -> None:
        self._composition = composition
        self._pool = ProcessPool(1)
        self._drawing: Future[Preview] | None = None
        self._is_closed = False

    def preview(
        self, path: Path, options: Options, room_px: tuple[int, int], at: float, progress: Progress
    ) -> Preview:
        """Draws what would be exported. `at` is the place in a movie, from 0 to 1."""
        try:
            # One that was cancelled runs on, and no more should queue up behind it.
            _wait(self._drawing, progress)
            unsent = self._composition if self._drawing is None else None
            self._drawing = self._pool.submit(_preview, unsent, path, options, room_px, at)
            _wait(self._drawing, progress)
            return self._drawing.result()
        except CRASHES:
            raise InputError(f"There is no preview: {NO_OPENGL}") from None

    def close(self) -> None:
        """Ends the process without waiting, even in the middle of a preview."""
        if not self._is_closed:
            self._is_closed = True
            threading.Thread(target=self._pool.shutdown, name="end-of-previews").start()


def _wait(drawing: Future[Preview] | None, progress: Progress) -> None:
    progress(Update("Drawing the preview", 0.0))
    while drawing is not None and wait([drawing], _POLL_S).not_done:
        progress(Update("Drawing the preview", 0.0))


@cache
def _renderer() -> "OffscreenRenderer":
    from cardio_ib_app.render.scene.offscreen import open_renderer

    return _worker_lifetime.enter_context(open_renderer())


def _preview(
    sent: "Composition | None", path: Path, options: Options, room_px: tuple[int, int], at: float
) -> Preview:
    from cardio_ib_app.render.page.layout import open_page
    from cardio_ib_app.workflows.export_data import plan_data

    if sent is not None:
        _in_worker["composition"] = sent
    composition, kind = _in_worker["composition"], options.kind(path)
    if kind == "data":
        plan = plan_data(composition, path, options, shown_ms(composition))
        return Preview(plan.summary, table=plan.look())
    composition = chosen_views(composition, options)
    sheet = options.sheet(path, len(composition.panels))
    moments = options.moments(path, composition.display.span_ms) if kind == "movie" else None
    # The layout is in inches, so a lower dpi gives the same page.
    fitting_dpi = min(
        room_px[0] / sheet.width_in, room_px[1] / (sheet.height_in or 0.6 * sheet.width_in)
    )
    with open_page(composition, replace(sheet, dpi=max(fitting_dpi, 90)), _renderer()) as page:
        if moments is not None:
            moment = moments[round(at * (len(moments) - 1))]
            pixels = next(page.frames([moment]))
        else:
            pixels = page.picture(shown_ms(composition))
        width_in, height_in = page.size_in
    if moments is not None:
        rate_hz, beat_ms = RATES_HZ[path.suffix.lower()], moments[-1, 0] - moments[0, 0]
        duration_s = len(moments) / rate_hz
        summary = (
            f"{len(moments)} frames at {rate_hz} a second: {beat_ms:.0f} ms in {duration_s:.3g} s."
        )
        return Preview(summary, pixels)
    size = f"{width_in * MM_PER_IN:.0f} × {height_in * MM_PER_IN:.0f} mm"
    if path.suffix.lower() in (".svg", ".pdf"):
        return Preview(f"{size}, with vector text and the 3-D views at {sheet.dpi:g} dpi.", pixels)
    return Preview(f"{size}, {round(sheet.width_in * sheet.dpi):,} pixels across.", pixels)
