"""Trains a network for the standard vest, and compares it with the general one on a fresh beat.

At the default size that takes about three minutes. For a patient, use `cib.read_anatomy`.
"""

from argparse import ArgumentParser
from pathlib import Path

import cardio_ib_app as cib

parser = ArgumentParser(description=__doc__)
parser.add_argument("model", type=Path, help="the .safetensors file to write")
parser.add_argument("--beats", type=int, help="how many beats to simulate")
parser.add_argument("--steps", type=int, help="how many batches to learn from")
args = parser.parse_args()

anatomy = cib.template_anatomy("standard")
cib.train(anatomy, args.model, leads="vest", beats=args.beats, steps=args.steps)

recording = cib.simulate(anatomy, rhythm="lbbb", snr_db=30).recording
for model in (args.model, None):
    summary = cib.summarise_case(cib.reconstruct(recording, anatomy, method="svs", model=model))
    print(f"{summary.network}: ECG correlation {summary.ecg_correlation:.2f}")
