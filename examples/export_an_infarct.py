"""Simulates an inferior infarct, and writes it to this folder as a case and a figure."""

import cardio_ib_app as cardio

case = cardio.simulate(cardio.template_anatomy(), scar_segments=[4, 10, 15])
print(f"Scar: {cardio.summarise_case(case).scar_fraction:.0%} of the muscle")
cardio.save_case(case, "infarct.cib")
cardio.export(case, "infarct.png")
