"""The λ of one classical result, as the user moves it."""

from functools import partial

from psygnal import Signal

from cardio_ib_app.analysis.summary import Regularisation
from cardio_ib_app.gui.state.commands import Commands
from cardio_ib_app.gui.state.compare import tasks
from cardio_ib_app.gui.state.compare.comparison import Comparison, Entry
from cardio_ib_app.gui.state.jobs import Lane, LatestJob
from cardio_ib_app.inverse.linear.regularisation import LCurve
from cardio_ib_app.inverse.methods import METHODS
from cardio_ib_app.render.display import Display


class StrengthTuner:
    changed = Signal()

    def __init__(self, commands: Commands, comparison: Comparison) -> None:
        self._commands, self._comparison = commands, comparison
        runner = commands.runner
        # The first curve may have to model the torso, which must not hold up the maps.
        self._curves = LatestJob(runner, "Finding the L-curve", Lane.INTERACTIVE)
        self._results = LatestJob(runner, "Changing λ", Lane.PREVIEW, shows_each=True)
        self.entry: Entry | None = None
        self.curve: LCurve | None = None
        self.order: int | None = None
        self._requested: float | None = None
        self._is_held = False

    @property
    def has_order(self) -> bool:
        return self.entry is not None and METHODS[self.entry.method].has_setting("order")

    @property
    def strength(self) -> float | None:
        """The latest λ that was asked for, which the result may not have reached yet."""
        if self._requested is not None:
            return self._requested
        if self._regularisation is not None:
            return self._regularisation.strength
        return None if self.curve is None else self.curve.automatic

    def follow(self, entry: Entry | None) -> None:
        """Turns to an entry, or to its new result, which may be of another order."""
        if entry != self.entry:
            self._results.cancel()
            self._comparison.commit()
            self.entry, self._requested = entry, None
            self._find_curve(self._own_order)
        elif self._requested is None and self.curve is not None and self._own_order != self.order:
            self._find_curve(self._own_order)

    def hold(self, is_held: bool) -> None:
        """Notes whether the slider is held. While it is, the open case gets no new results."""
        self._is_held = is_held
        if not is_held and self._requested is None:
            self._comparison.commit()

    def set_strength(self, strength: float) -> None:
        if (entry := self.entry) is None:
            return
        self._requested = strength

        def done(display: Display) -> None:
            if self._requested == strength:
                self._requested = None
            self._comparison.put_result(entry.beat, display)
            self.hold(self._is_held)

        work = partial(tasks.tuned, entry.beat.case, entry.method, strength, self.order)
        self._results.submit(work, done, self._failed)
        self.changed.emit()

    def set_order(self, order: int) -> None:
        """Changes the order, and returns to the automatic λ, since each order has its own scale."""
        if order != self.order:
            self._find_curve(order, resets=True)

    @property
    def _regularisation(self) -> Regularisation | None:
        summary = self.entry and self.entry.display.summary
        return summary.regularisation if summary else None

    @property
    def _own_order(self) -> int | None:
        return self._regularisation.order if self._regularisation and self.has_order else None

    def _find_curve(self, order: int | None, resets: bool = False) -> None:
        self.curve, self.order = None, order
        self._curves.cancel()
        if (entry := self.entry) is not None:

            def done(curve: LCurve) -> None:
                self.curve = curve
                if resets:
                    self.set_strength(curve.automatic)
                self.changed.emit()

            work = partial(tasks.curve, entry.beat.case, entry.method, order)
            self._curves.submit(work, done, self._failed)
        self.changed.emit()

    def _failed(self, error: Exception) -> None:
        self._requested = None
        self._commands.report(error)
        self.changed.emit()
