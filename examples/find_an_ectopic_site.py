"""Paces the standard heart, and compares how well each method finds the site."""

from dataclasses import replace

import cardio_ib_app as cardio

anatomy = cardio.template_anatomy("standard")
nodes_mm = anatomy.grid.positions_mm
leftmost_mm = nodes_mm[nodes_mm[:, 0].argmax()]
beat = cardio.simulate(anatomy, leftmost_mm, snr_db=30)

for method in ("svs", "greensite"):
    case = cardio.reconstruct(beat.recording, anatomy, method=method)
    summary = cardio.summarise_case(replace(case, truth=beat.truth))
    print(f"{method}: {summary.origin_segment}, {summary.errors.origin_error_mm:.0f} mm off")
