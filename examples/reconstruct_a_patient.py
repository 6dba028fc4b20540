"""Reconstructs a patient's ECG on their own meshes."""

from argparse import ArgumentParser
from pathlib import Path

import cardio_ib_app as cib

parser = ArgumentParser(description=__doc__)
for name in ("ecg", "heart", "torso", "electrodes"):
    parser.add_argument(name, type=Path)
parser.add_argument("--site", type=Path, help="a known pacing site: a table of x, y and z in mm")
parser.add_argument("--method", default="fit")
parser.add_argument("--out", type=Path, default="results")
args = parser.parse_args()

recording = cib.read_recording(args.ecg)
anatomy = cib.read_anatomy(heart=args.heart, torso=args.torso, electrodes=args.electrodes)
case = cib.reconstruct(recording, anatomy, method=args.method)
if args.site:
    case = cib.add_truth(case, args.site)
summary = cib.write_results(case, args.out)

print(f"Verdict: {summary.trust.verdict}")
print(f"Origin: {summary.origin_segment}")
if args.site:
    print(f"From the known site: {summary.errors.origin_error_mm:.0f} mm")
for warning in summary.warnings:
    print(f"Warning: {warning}")
