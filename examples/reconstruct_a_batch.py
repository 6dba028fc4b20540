"""Reconstructs many ECGs on the standard heart, each into a folder. A bad file stops no other."""

from argparse import ArgumentParser
from pathlib import Path

import cardio_ib_app as cib

parser = ArgumentParser(description=__doc__)
parser.add_argument("ecgs", type=Path, nargs="+")
parser.add_argument("--method", default="fit")
parser.add_argument("--out", type=Path, default="results")
args = parser.parse_args()

anatomy = cib.template_anatomy("standard")
for number, ecg in enumerate(args.ecgs, start=1):
    # Numbered, since files from different folders may share a name.
    folder = args.out / f"{number}-{ecg.stem}"
    try:
        case = cib.reconstruct(cib.read_recording(ecg), anatomy, method=args.method)
        summary = cib.write_results(case, folder)
    except cib.InputError as error:
        print(f"{folder.name}: failed. {error}")
    else:
        print(f"{folder.name}: {summary.trust.verdict}, origin {summary.origin_segment}")
