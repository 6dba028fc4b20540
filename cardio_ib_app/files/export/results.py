"""A result as files that other programs read."""

import csv
import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from cardio_ib_app.analysis.caveats import is_scar_unassessed
from cardio_ib_app.analysis.maps import interpolated, on_vertices
from cardio_ib_app.analysis.results import Epicardial, Reconstruction, Truth
from cardio_ib_app.analysis.summary import Summary
from cardio_ib_app.anatomy.model import Anatomy
from cardio_ib_app.core.arrays import Array
from cardio_ib_app.files.anatomy.meshes import write_surface
from cardio_ib_app.files.atomic import replacing
from cardio_ib_app.signals.recording import Beat

ONSET = "qrs_onset_ms"
"""Under this name, a file states the instant of the recording from which its times count."""

_MAP_FIELDS = ("activation_ms", "activation_margin_ms", "scar_probability")
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_MAX_VALUES = 20_000_000
"""This many values make about 150 MB of text."""


def caveat_flags(anatomy: Anatomy, result: Reconstruction | Truth | None) -> dict[str, int]:
    """Returns a 1 under the name of each caveat that holds, since many readers take no text."""
    holds = {
        "anatomy_is_template": anatomy.is_template,
        "scar_not_assessed": is_scar_unassessed(result),
    }
    return {name: 1 for name, is_true in holds.items() if is_true}


def stated_facts(
    anatomy: Anatomy, beat: Beat, result: Reconstruction | Truth | None
) -> dict[str, int]:
    """Returns the numbers that go with a result's maps: its caveats and its QRS onset."""
    return caveat_flags(anatomy, result) | {ONSET: int(beat.zero_ms)}


def write_maps(anatomy: Anatomy, beat: Beat, result: Reconstruction | Truth, path: Path) -> None:
    absent = np.full(anatomy.grid.node_count, np.nan, np.float32)
    arrays = {name: on_vertices(anatomy, result.fields.get(name, absent)) for name in _MAP_FIELDS}
    if (probability := result.fields.get("origin_probability")) is not None:
        arrays["origin_probability"] = on_vertices(anatomy, probability)
    if isinstance(result, Reconstruction) and (maps := result.epicardial):
        arrays["activation_ms"] = interpolated(maps.envelope.to_vertices, maps.activation_ms)
    write_surface(anatomy.heart, arrays, path, stated_facts(anatomy, beat, result))


def write_epicardial(maps: Epicardial, time_ms: Array, path: Path) -> None:
    """Writes potentials in mV, a row a frame and a column a vertex. A huge mesh skips frames."""
    to_vertices = maps.envelope.to_vertices
    count = to_vertices.shape[0]
    step = 1 + count * len(time_ms) // _MAX_VALUES
    row = "%.10g" + ",%.5g" * count + "\n"
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8") as file:
        file.write(",".join(["time_ms", *(f"v{vertex}" for vertex in range(count))]) + "\n")
        for ms, frame_mv in zip(time_ms[::step], maps.potentials_mv.T[::step], strict=True):
            file.write(row % (ms, *interpolated(to_vertices, frame_mv).tolist()))


def write_summary(summary: Summary, path: Path) -> None:
    with replacing(path) as scratch:
        scratch.write_text(json.dumps(asdict(summary), indent=2, allow_nan=False) + "\n", "utf-8")


def as_text(value: Any) -> Any:
    """Returns a CSV cell in which a user's text cannot become a spreadsheet's formula."""
    return f"'{value}" if isinstance(value, str) and value.startswith(_FORMULA_STARTS) else value


def write_table(rows: list[dict[str, Any]], path: Path) -> None:
    with replacing(path) as scratch, scratch.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(map(as_text, rows[0]))
        writer.writerows([as_text(row.get(key)) for key in rows[0]] for row in rows)
