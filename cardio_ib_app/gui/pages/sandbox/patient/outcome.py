"""The right panel: the paced ECG over the measured one, and the figures before and after."""

from PySide6.QtWidgets import QFrame

from cardio_ib_app.analysis.pacing_plan import PacingPlan
from cardio_ib_app.gui.pages.sandbox.patient.live_pacing import LivePacing
from cardio_ib_app.gui.pages.sandbox.patient.word_table import WordTable
from cardio_ib_app.gui.widgets.basic import label
from cardio_ib_app.gui.widgets.layouts import Grow, hbox, vbox
from cardio_ib_app.gui.widgets.legends import KeyStrip
from cardio_ib_app.gui.widgets.paper_view import PaperView
from cardio_ib_app.render.ecg.tracing import NO_LEADS, Tracing, beat_tracing
from cardio_ib_app.render.maps.keys import Key
from cardio_ib_app.render.pacing_words import change_rows, match_text

LEAST_WIDTH_PX = 380
_SHOWN_AFTER_QRS_MS = 90.0
"""The paper ends here, since it is the QRS that is compared and the T wave is not fitted to it."""


class Outcome(QFrame):
    def __init__(self, live: LivePacing) -> None:
        super().__init__()
        self.setProperty("role", "view")
        self.setMinimumWidth(LEAST_WIDTH_PX)
        self._live = live
        self._drawn: object = None
        self.title, self.keys, self.paper = label(role="heading"), KeyStrip(), PaperView()
        self.changes = WordTable()
        self.paper.plot.placeholder = NO_LEADS
        self.paper.plot.hovered.connect(self.keys.show_reading)
        heading = hbox(self.title, Grow(self.keys), spacing_px=18, margins_px=(12, 0, 12, 0))
        parts = heading, Grow(self.paper), hbox(self.changes, margins_px=(10, 0, 10, 0))
        self.setLayout(vbox(*parts, spacing_px=4, margins_px=(0, 6, 0, 4)))

    def refresh(self) -> None:
        plan = self._live.plan
        if (shown := plan and (plan.after, plan.is_pace_map)) == self._drawn:
            return
        self._drawn, is_paced = shown, bool(plan and plan.leads)
        has_match = plan is not None and plan.after.match is not None
        self.title.setText(f"Match {match_text(plan.after)}" if plan and has_match else "ECG")
        keys = [Key("line", "measured", "measured"), Key("line", "reprojected", "paced")]
        self.keys.show_keys(keys[: 1 + is_paced])
        self.changes.fill(change_rows(plan) if plan and not plan.is_pace_map else [])
        self.paper.show_tracing(self._tracing(plan) if plan else None)

    def _tracing(self, plan: PacingPlan) -> Tracing | None:
        assert self._live.patient is not None
        paced_mv = plan.after.ecg_mv if plan.leads else None
        tracing = beat_tracing(self._live.patient.display.case, paced_mv, "paced")
        end_ms = max(plan.before.qrs_ms + _SHOWN_AFTER_QRS_MS, plan.after.qrs_ms)
        return tracing and tracing.until(end_ms)
