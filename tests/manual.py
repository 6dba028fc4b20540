"""The manual's pages, and the commands in them and in the release's manual."""

import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]

# The commands in the manual of 0.1.0. Users rely on them, so never change or remove one.
RELEASE_COMMANDS = r"""
cardio-ib
cardio-ib --help
cardio-ib FILE
cardio-ib assess training.npy syntheses.npy --radius 2 --json
cardio-ib beat/ecg.csv
cardio-ib bench NAME --json
cardio-ib bench accuracy --leads 12-lead
cardio-ib bench mismatch --leads 12-lead
cardio-ib bench reading
cardio-ib bench shuffle
cardio-ib bench simulator
cardio-ib bench trust --leads 12-lead
cardio-ib bench window
cardio-ib export case.cib --out activation.tif --map activation --look-from LAO --dpi 600
cardio-ib export case.cib --out beat.gif --map tmp --duration 4 --turn 360
cardio-ib export case.cib --out ecg.csv --data ecg
cardio-ib export case.cib --out report.pdf --report
cardio-ib export pvc/patient/case.cib --map activation --out pvc.pdf
cardio-ib export results/beat/case.cib --out beat.mp4 --turn 360
cardio-ib export results/beat/case.cib --out figure.pdf --time 80
cardio-ib export results/ecg/case.cib --out beat.mp4
cardio-ib export results/ecg/case.cib --out paced.png
cardio-ib info beat.mat --rate 2000
cardio-ib info beat/ecg.csv
cardio-ib info ecg.csv --json
cardio-ib info patient.edf
cardio-ib reconstruct beat/ecg.csv --truth beat/case.cib --out results
cardio-ib reconstruct beats/*.csv --heart heart.ply --torso torso.ply --electrodes \
    electrodes.csv --out results
cardio-ib reconstruct beats/*.csv --heart heart.ply --torso torso.ply --electrodes vest.csv \
    --truth pacing_sites.csv --truth activation_ms.csv --out results
cardio-ib reconstruct ecg.csv --heart heart.ply --torso torso.ply --electrodes vest.csv \
    --method epicardial --out results
cardio-ib reconstruct ecg.csv --heart heart.tri --transfer A.mat --transfer-kind tmp --out \
    results
cardio-ib reconstruct ecg.mat --heart heart.mat --transfer A.mat --transfer-kind potentials \
    --rate 2000 --method epicardial --lambda 0.02 --order 0 --out results
cardio-ib reconstruct patient.hea --beat ectopic --out pvc
cardio-ib results/ecg/case.cib
cardio-ib simulate --heart FILE --out beat
cardio-ib simulate --origin 47 4 -31 --leads 12-lead --snr 30 --out beat
cardio-ib simulate --out sinus
cardio-ib simulate --rhythm lbbb --out beat
cardio-ib simulate --rhythm lbbb --scar-segments 7,8,13 --scar-depth 0.5 --snr 40 --out lbbb
cardio-ib study flatness --out flatness
cardio-ib study flatness --quick --out flatness
cardio-ib study geometry --heart heart.ply --torso torso.ply --electrodes electrodes.csv \
    --out geometry
cardio-ib study geometry --out geometry
cardio-ib study pathology --out pathology
cardio-ib study pathology --scar-kind healed --method svs --method nearest --out healed
cardio-ib study pathology --scheduler ADDRESS --out pathology
cardio-ib study pathology --seeds 3 --out pathology
cardio-ib study real --data DIR --case-rate dalhousie=200 --out real --method fit --method \
    svs --method nearest --method greensite --method tikhonov --method epicardial
cardio-ib study realism --data ECG_FOLDER --out realism
cardio-ib study specificity --seeds 1 --out specificity
cardio-ib train --anatomy dilated --leads 12-lead --out dilated.safetensors
cardio-ib transfer --heart heart.ply --torso torso.ply --electrodes vest.csv --out H.mat
cardio-ib window FILE
"""


def commands_in(text):
    """Returns the commands in a page's code, without the program's name or any placeholder."""
    text = text.replace("\\\n", " ").replace("--heart FILE", "--heart heart.ply")
    text = re.sub(r"\bFILE\b", "ecg.csv", text)
    program = r"(?:cardio-ib|scripts/run)"
    found = re.findall(rf"^ *{program}( .*|)$", text, re.MULTILINE)
    found += re.findall(rf"`{program}(\s[^`]*|)`", text)
    return {" ".join(re.sub(r"#.*|[\[\]]", "", command).split()) for command in found}


COMMANDS = sorted(
    commands_in(RELEASE_COMMANDS).union(*(commands_in(page.read_text("utf-8")) for page in PAGES))
)
