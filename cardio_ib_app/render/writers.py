"""The page as a picture file or a movie."""

from pathlib import Path

import imageio_ffmpeg
import numpy as np
from matplotlib.image import imsave

from cardio_ib_app.core.progress import Progress, Update
from cardio_ib_app.render.display import Display
from cardio_ib_app.render.page import FULL_HD, JOURNAL, open_page

FRAME_RATE_HZ = 30
SLOWED_BY = 10
DURATION_RANGE_S = (3.0, 10.0)
# yuv420p with the index first is what browsers, phones and slides all play.
H264_OPTIONS = ["-crf", "18", "-preset", "veryfast", "-movflags", "+faststart"]
# Players take HD to be BT.709, and ffmpeg converts as BT.601 unless told.
BT709_OPTIONS = [
    *("-vf", "scale=out_color_matrix=bt709"),
    *("-colorspace", "bt709", "-color_primaries", "bt709", "-color_trc", "bt709"),
]


def write_figure(display: Display, path: Path, time_ms: float, progress: Progress) -> None:
    progress(Update("Drawing the figure", 0.2))
    with open_page(display, JOURNAL) as page:
        progress(Update("Drawing the figure", 0.8))
        imsave(path, page.frame(time_ms), format="png", dpi=JOURNAL.dpi)


def write_movie(display: Display, path: Path, progress: Progress) -> None:
    start_ms, end_ms = display.span_ms
    duration_s = np.clip(SLOWED_BY * (end_ms - start_ms) / 1000, *DURATION_RANGE_S)
    times_ms = np.linspace(start_ms, end_ms, round(duration_s * FRAME_RATE_HZ))
    progress(Update("Drawing the movie", 0.0))
    with open_page(display, FULL_HD) as page:
        encoder = imageio_ffmpeg.write_frames(
            str(path.absolute()),
            page.figure.canvas.get_width_height(),
            fps=FRAME_RATE_HZ,
            codec="libx264",
            pix_fmt_out="yuv420p",
            quality=None,
            macro_block_size=2,
            ffmpeg_log_level="error",
            output_params=H264_OPTIONS + BT709_OPTIONS,
        )
        encoder.send(None)
        try:
            for done, time_ms in enumerate(times_ms, start=1):
                encoder.send(page.frame(time_ms))
                progress(Update("Drawing the movie", done / len(times_ms)))
        finally:
            encoder.close()
