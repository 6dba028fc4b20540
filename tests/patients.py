"""A case written out as a user's files."""

from dataclasses import replace

from cardio_ib_app.files.anatomy.meshes import write_surface
from cardio_ib_app.files.ecg.text import write_ecg_csv
from tests.shapes import moved


def write_patient(case, folder, fault=None, mm_per_unit=1.0):
    """Returns the flags that name its anatomy."""
    anatomy, recording = case.anatomy, case.recording
    heart = moved(anatomy.heart, shift_mm=[500, 0, 0]) if fault == "outside" else anatomy.heart
    if fault == "leads":
        names = tuple(f"channel {n}" for n in range(40))
        recording = replace(recording, leads=names, signals_mv=recording.signals_mv[:40])
    for name, surface in (("heart", heart), ("torso", anatomy.torso)):
        in_unit = replace(surface, vertices_mm=surface.vertices_mm / mm_per_unit)
        write_surface(in_unit, {}, folder / f"{name}.vtp")
    rows = zip(anatomy.electrodes.names, anatomy.electrodes.positions_mm / mm_per_unit, strict=True)
    lines = [f"{name},{x},{y},{z}\n" for name, (x, y, z) in rows]
    (folder / "electrodes.csv").write_text("".join(["name,x,y,z\n", *lines]))
    write_ecg_csv(recording, folder / "ecg.csv")
    return [
        *("--heart", folder / "heart.vtp"),
        *("--torso", folder / "torso.vtp"),
        *("--electrodes", folder / "electrodes.csv"),
    ]
