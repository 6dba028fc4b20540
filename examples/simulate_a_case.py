"""Paces the standard heart, sees how well two methods find the site, and draws the last result.

It writes simulated.cib and simulated.png to the current folder.
"""

import cardio_ib_app as cib

MID_INFEROLATERAL = 11

anatomy = cib.template_anatomy("standard")
site_mm = cib.segment_centre_mm(anatomy, MID_INFEROLATERAL)
simulated = cib.simulate(anatomy, origin_mm=site_mm, snr_db=30)
cib.save_case(simulated, "simulated.cib")

for method in ("greensite", "fit"):
    case = cib.reconstruct(simulated.recording, anatomy, method=method)
    case = cib.add_truth(case, "simulated.cib")
    summary = cib.summarise_case(case)
    print(f"{method}: {summary.origin_segment}, {summary.errors.origin_error_mm:.0f} mm off")

cib.export(case, "simulated.png", maps=["activation"])
