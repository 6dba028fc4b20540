"""The one time cursor, which counts from the QRS onset."""

from psygnal import Signal

SLOWDOWNS = (40, 20, 10, 4, 1)


class Playhead:
    moved = Signal(float)
    changed = Signal()
    """The span has changed, or whether and how it plays."""

    def __init__(self) -> None:
        self.span_ms = (0.0, 0.0)
        self.time_ms = 0.0
        self.playing = False
        self.slowdown = 10
        self.low_frame_rate = False
        """Whether to draw fewer frames, and leave the cores to a job."""

    def set_span(self, span_ms: tuple[float, float], time_ms: float) -> None:
        self.span_ms = span_ms
        self.changed.emit()
        self._move(time_ms)

    def set_playing(self, playing: bool) -> None:
        if playing != self.playing:
            self.playing = playing
            self.changed.emit()

    def set_low_frame_rate(self, low_frame_rate: bool) -> None:
        if low_frame_rate != self.low_frame_rate:
            self.low_frame_rate = low_frame_rate
            self.changed.emit()

    def toggle(self) -> None:
        self.set_playing(not self.playing)

    def seek(self, time_ms: float) -> None:
        """Moves the cursor at the user's wish, which stops playback."""
        self.set_playing(False)
        self._move(time_ms)

    def step(self, by_ms: float) -> None:
        self.seek(round(self.time_ms) + by_ms)

    def advance(self, elapsed_ms: float) -> None:
        """Plays on by the clock, so that a slow machine skips frames and keeps true time."""
        start_ms, end_ms = self.span_ms
        if self.playing and end_ms > start_ms:
            since_start_ms = self.time_ms - start_ms + elapsed_ms / self.slowdown
            self._move(start_ms + since_start_ms % (end_ms - start_ms))

    def _move(self, time_ms: float) -> None:
        self.time_ms = min(max(time_ms, self.span_ms[0]), self.span_ms[1])
        self.moved.emit(self.time_ms)
