"""The encoding of frames as an MP4 or a GIF, through ffmpeg."""

import subprocess
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import imageio_ffmpeg

from cardio_ib_app.core.arrays import Array
from cardio_ib_app.files.atomic import scratch_folder

# yuv420p with the index first is what browsers, phones and slides all play.
_H264 = [
    *("-c:v", "libx264", "-pix_fmt", "yuv420p", "-crf", "18", "-preset", "veryfast"),
    *("-movflags", "+faststart"),
    # Players take HD to be BT.709, and ffmpeg converts as BT.601 unless told.
    *("-vf", "scale=out_color_matrix=bt709"),
    *("-colorspace", "bt709", "-color_primaries", "bt709", "-color_trc", "bt709"),
]


def encode_mp4(frames: Iterable[Array], size_px: tuple[int, int], rate_hz: int, path: Path) -> None:
    _encode(frames, size_px, rate_hz, _H264, path)


def encode_gif(
    frames: Iterable[Array],
    samples: Iterable[Array],
    size_px: tuple[int, int],
    rate_hz: int,
    path: Path,
) -> None:
    """Writes a GIF in the colours of `samples`, as ffmpeg would hold every frame to find them."""
    with scratch_folder(path) as folder:
        # Named from its own folder, since ffmpeg reads a % in an image's path as a pattern.
        _encode(samples, size_px, rate_hz, ["-vf", "palettegen"], Path("colours.png"), folder)
        options = ["-i", "colours.png", "-lavfi", "paletteuse=dither=none:diff_mode=rectangle"]
        _encode(frames, size_px, rate_hz, options, path.absolute(), folder)


def _encode(
    frames: Iterable[Array],
    size_px: tuple[int, int],
    rate_hz: int,
    options: list[str],
    path: Path,
    folder: Path | None = None,
) -> None:
    """Pipes RGBA frames to ffmpeg. imageio's own writer would hide a failure at the end."""
    command = [
        *(imageio_ffmpeg.get_ffmpeg_exe(), "-y", "-loglevel", "error", "-f", "rawvideo"),
        *("-pix_fmt", "rgba", "-s", "{}x{}".format(*size_px), "-r", str(rate_hz), "-i", "-"),
        *(*options, f"file:{path}"),
    ]
    ffmpeg = subprocess.Popen(command, 0, stdin=subprocess.PIPE, stderr=subprocess.PIPE, cwd=folder)
    assert ffmpeg.stdin is not None
    with ffmpeg:
        try:
            with suppress(BrokenPipeError):
                for frame in frames:
                    unsent = frame.data.cast("B")
                    while unsent:
                        unsent = unsent[ffmpeg.stdin.write(unsent) :]
            complaints = ffmpeg.communicate()[1].decode(errors="replace").splitlines()
        finally:
            ffmpeg.kill()
    if ffmpeg.returncode:
        cause = complaints[-1].rstrip(".") if complaints else "the disk may be full"
        raise OSError(f"the encoder stopped ({cause})")
