"""A case written out as a user's files."""

from dataclasses import replace

import meshio
import numpy as np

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


def write_meshes(anatomy, folder):
    for name, surface in (("heart", anatomy.heart), ("torso", anatomy.torso)):
        cells = [("triangle", surface.faces.astype(np.int32))]
        meshio.write(folder / f"{name}.ply", meshio.Mesh(surface.vertices_mm, cells))
    with (folder / "heart.tri").open("w") as file:
        for rows, kind in ((anatomy.heart.vertices_mm, "%f"), (anatomy.heart.faces + 1, "%d")):
            numbered = np.column_stack([np.arange(len(rows)) + 1, rows])
            np.savetxt(file, numbered, ["%d", *[kind] * 3], header=str(len(rows)), comments="")
