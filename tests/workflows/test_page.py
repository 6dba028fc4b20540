from dataclasses import replace
from itertools import pairwise

from cardio_ib_app.render.display import make_display
from cardio_ib_app.render.page import JOURNAL, open_page


def test_warnings_and_a_late_clock_fit_on_the_page(example_case):
    warning = " ".join(f"caution{number}" for number in range(40))
    beat, found, truth = example_case.beat, example_case.result, example_case.truth
    late_ms = 8050
    beat = replace(
        beat,
        time_ms=beat.time_ms + late_ms,
        qrs_onset_ms=beat.qrs_onset_ms + late_ms,
        qrs_end_ms=beat.qrs_end_ms + late_ms,
    )
    found = replace(found, time_ms=found.time_ms + late_ms, warnings=(warning,))
    case = replace(example_case, beat=beat, truth=replace(truth, time_ms=truth.time_ms + late_ms))
    display = make_display(case, found)
    with open_page(display, JOURNAL) as page:
        figure = page.figure
        words = {word for text in figure.texts for word in text.get_text().split()}
        assert words >= {*warning.split(), *display.summary.trust.reason.split()}
        assert max(text.get_window_extent().x1 for text in figure.texts) < figure.bbox.x1
        traces = [inset for axes in figure.axes for inset in axes.child_axes]
        ticks = [label.get_window_extent() for axes in traces for label in axes.get_xticklabels()]
        assert len(ticks) >= len(traces) > 1
        assert all(left.x1 < right.x0 for left, right in pairwise(ticks))
