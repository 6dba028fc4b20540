"""What is open in the window. The widgets observe it. No Qt."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from psygnal import Signal

from cardio_ib_app.case.case import Case
from cardio_ib_app.gui.playhead import Playhead
from cardio_ib_app.gui.requests import EcgFile
from cardio_ib_app.gui.tasks import OpenCase
from cardio_ib_app.inverse.methods import DEFAULT_METHOD, METHODS, default_method

if TYPE_CHECKING:
    from cardio_ib_app.render.display import Display


@dataclass(frozen=True)
class Message:
    text: str
    is_error: bool


class Session:
    display_coming = Signal()
    """For widgets that are made only when there is something to show."""
    display_changed = Signal()
    details_changed = Signal()
    """The method, model, device, file name or unsaved mark."""
    message_changed = Signal()

    def __init__(self) -> None:
        self.playhead = Playhead()
        self.opened: OpenCase | None = None
        self.display: Display | None = None
        self.path: Path | None = None
        self.unsaved = False
        self.source: EcgFile | None = None
        """Where the recording was read from. A case never holds it: a path may name the patient."""
        self.other_recordings: tuple[Path, ...] = ()
        self.method = DEFAULT_METHOD
        self.model: Path | None = None
        self.device = "auto"
        self.device_found: str | None = None
        """What "auto" came to, once a job has asked torch."""
        self.message: Message | None = None

    @property
    def case(self) -> Case | None:
        return None if self.opened is None else self.opened.case

    def open(
        self,
        opened: OpenCase,
        path: Path | None = None,
        other_recordings: tuple[Path, ...] = (),
        unsaved: bool = False,
        source: EcgFile | None = None,
    ) -> None:
        if (
            source is not None
            or self.case is None
            or self.case.recording is not opened.case.recording
        ):
            self.source = source
        if self.case is None or self.case.anatomy is not opened.case.anatomy:
            self.model = None
        if default_method(opened.case.anatomy) != DEFAULT_METHOD:
            self.method = default_method(opened.case.anatomy)
        if opened.case.reconstructions and opened.case.reconstructions[-1].method in METHODS:
            self.method = opened.case.reconstructions[-1].method
        self.path, self.other_recordings, self.unsaved = path, other_recordings, unsaved
        self._replace(opened, opened.displays[0].mid_qrs_ms)

    def add_result(self, opened: OpenCase) -> None:
        self.unsaved = True
        self._replace(opened, self.playhead.time_ms)

    def show(self, display: "Display", time_ms: float | None = None) -> None:
        time_ms = self.playhead.time_ms if time_ms is None else time_ms
        self.display_coming.emit()
        self.display = display
        self.display_changed.emit()
        self.playhead.set_span(display.span_ms, time_ms)

    def mark_saved(self, case: Case, path: Path) -> None:
        # A result may have arrived, or another case been opened, while the file was written.
        if case is self.case:
            self.path, self.unsaved = path, False
            self.details_changed.emit()

    def choose_method(self, method: str) -> None:
        self.method = method
        self.details_changed.emit()

    def choose_model(self, model: Path | None) -> None:
        self.model = model
        self.details_changed.emit()

    def choose_device(self, device: str) -> None:
        self.device = device
        self.details_changed.emit()

    def tell(self, message: Message | None) -> None:
        self.message = message
        self.message_changed.emit()

    def _replace(self, opened: OpenCase, time_ms: float) -> None:
        self.opened = opened
        self.tell(None)
        self.show(opened.displays[0], time_ms)
        self.details_changed.emit()
