"""The 12-lead sheet, laid out in mm of ECG paper. The origin is its upper left corner."""

import math
from dataclasses import dataclass

import numpy as np

from cardio_ib_app.analysis.results import Reconstruction
from cardio_ib_app.case.case import Case
from cardio_ib_app.core.arrays import Array
from cardio_ib_app.render.ecg.twelve_leads import twelve_leads
from cardio_ib_app.signals.lead_names import TWELVE_LEADS
from cardio_ib_app.signals.recording import Recording

MM_PER_MS = 0.025
MM_PER_MV = 10.0
BOX_MM = 5.0
SCALE = "25 mm/s, 10 mm/mV"
SHEET_MS = 10_000.0
SHORTEST_RHYTHM_MS = 5_000.0
PULSE_MM = np.array([(1.5, 0), (2.5, 0), (2.5, -10), (7.5, -10), (7.5, 0), (8.5, 0)])
"""The calibration pulse is 1 mV for 200 ms, drawn from the left end of a row's baseline."""
NO_LEADS = (
    "This recording has no standard leads, and its electrodes are not known to lie near the "
    "standard places, so none can be derived."
)

_MARGIN_MM = 10.0
_LEAST_CELL_MM = 20.0
_TALLEST_MM = 60.0
_OVERLAP_QUANTILE = 0.002
"""In a rhythm, the tips of the largest waves may reach into the next row, as on paper."""


@dataclass(frozen=True, eq=False)
class Stretch:
    """A stretch of one lead's signal."""

    name: str
    remark: str
    time_ms: Array
    measured_mv: Array
    reprojected_mv: Array | None


@dataclass(frozen=True, eq=False)
class Cell(Stretch):
    """A stretch at its place on the paper."""

    left_mm: float
    baseline_mm: float
    rows_mm: tuple[float, float]
    """These are the top and the bottom of its row."""

    def across_mm(self, time_ms: Array | float) -> Array:
        return np.asarray(self.left_mm + MM_PER_MS * (time_ms - self.time_ms[0]))

    def down_mm(self, signal_mv: Array) -> Array:
        return self.baseline_mm - MM_PER_MV * signal_mv


@dataclass(frozen=True, eq=False)
class EcgSheet:
    cells: tuple[Cell, ...]
    caption: tuple[str, ...]
    """These phrases go in the first row of boxes, which is left free."""

    @property
    def size_mm(self) -> tuple[float, float]:
        right_mm = max(float(cell.across_mm(cell.time_ms[-1])) for cell in self.cells)
        return right_mm + 2, self.cells[-1].rows_mm[1]


def has_rhythm(recording: Recording) -> bool:
    return 1000 * recording.signals_mv.shape[1] / recording.rate_hz >= SHORTEST_RHYTHM_MS


def rhythm_sheet(case: Case) -> EcgSheet | None:
    """Returns 3 × 4 leads and a rhythm strip of 10 s round the beat, or None without leads."""
    leads, source = twelve_leads(case)
    if not leads:
        return None
    clock_ms = case.recording.time_ms
    start_ms = clock_ms[0]
    if case.beat.time_ms[-1] > start_ms + SHEET_MS:
        start_ms = min(case.beat.qrs_onset_ms - SHEET_MS / 2, clock_ms[-1] - SHEET_MS)
    shown = np.flatnonzero((clock_ms >= start_ms) & (clock_ms < start_ms + SHEET_MS))
    quarters, time_ms = np.array_split(shown, 4), clock_ms - case.beat.zero_ms

    def stretch(name: str, samples: Array) -> Stretch:
        if (lead := leads.get(name)) is None:
            return _absent(name, time_ms[samples])
        signal_mv = lead.recorded_mv[samples]
        known_mv = signal_mv[np.isfinite(signal_mv)]
        level_mv = np.median(known_mv) if len(known_mv) else 0.0
        return Stretch(name, lead.remark, time_ms[samples], signal_mv - level_mv, None)

    rows = [[*map(stretch, TWELVE_LEADS[row::3], quarters)] for row in range(3)]
    rows.append([stretch("II" if "II" in leads else next(iter(leads)), shown)])
    what = f"{start_ms / 1000:,.1f} to {clock_ms[shown[-1]] / 1000:,.1f} s, as recorded"
    pitch_mm = MM_PER_MS * (clock_ms[quarters[1][0]] - clock_ms[shown[0]])
    return _laid_out(rows, pitch_mm, _OVERLAP_QUANTILE, [what, source])


def beat_sheet(case: Case, result: Reconstruction | None, width_mm: float) -> EcgSheet | None:
    """Returns the beat in each lead, in as few rows as the width allows."""
    leads, source = twelve_leads(case)
    if not leads:
        return None
    beat = case.beat

    def stretch(name: str) -> Stretch:
        if (lead := leads.get(name)) is None:
            return _absent(name, beat.time_from_onset_ms)
        modelled_mv = None
        if result is not None and lead.from_beat is not None:
            modelled_mv = lead.from_beat @ beat.leads.referenced(result.reprojected_mv)
        return Stretch(name, lead.remark, beat.time_from_onset_ms, lead.beat_mv, modelled_mv)

    pitch_mm = max(_in_boxes(MM_PER_MS * np.ptp(beat.time_ms) + 2), _LEAST_CELL_MM)
    count = next((rows for rows in (1, 2) if _MARGIN_MM + 12 / rows * pitch_mm <= width_mm), 3)
    pitch_mm = max(pitch_mm, min(BOX_MM * ((width_mm - _MARGIN_MM) * count / 12 // BOX_MM), 30))
    # Two rows are the limb leads and the chest leads; three are the usual columns.
    names = np.reshape(TWELVE_LEADS, (count, -1), order="F" if count == 3 else "C").tolist()
    what = f"median of {beat.beats_combined} beats" if beat.beats_combined > 1 else "one beat"
    return _laid_out([[*map(stretch, row)] for row in names], pitch_mm, 0.0, [what, source])


def _absent(name: str, time_ms: Array) -> Stretch:
    return Stretch(name, "absent", time_ms, np.full(len(time_ms), np.nan), None)


def _in_boxes(length_mm: float) -> float:
    return BOX_MM * math.ceil(length_mm / BOX_MM)


def _laid_out(
    rows: list[list[Stretch]], pitch_mm: float, beyond: float, words: list[str]
) -> EcgSheet:
    """Makes each row as tall as its waves, but for the share `beyond`, with zero on a line."""
    cells, top_mm = [], BOX_MM
    for row in rows:
        signals = [lead.measured_mv for lead in row]
        signals += [lead.reprojected_mv for lead in row if lead.reprojected_mv is not None]
        low_mv, high_mv = np.nanquantile(np.concatenate([[0.0], *signals]), [beyond, 1 - beyond])
        baseline_mm = top_mm + min(max(_in_boxes(MM_PER_MV * high_mv + 2), 15), _TALLEST_MM)
        bottom_mm = baseline_mm + min(max(_in_boxes(-MM_PER_MV * low_mv), BOX_MM), _TALLEST_MM)
        cells += [
            Cell(
                **vars(stretch),
                left_mm=_MARGIN_MM + column * pitch_mm,
                baseline_mm=baseline_mm,
                rows_mm=(top_mm, bottom_mm),
            )
            for column, stretch in enumerate(row)
        ]
        top_mm = bottom_mm
    return EcgSheet(tuple(cells), (SCALE, *filter(None, words)))
