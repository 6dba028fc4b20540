"""The potential, activation and scar, on the heart."""

import numpy as np
import pyvista as pv

from cardio_ib_app.analysis.results import FIELDS, Truth
from cardio_ib_app.anatomy.model import Anatomy
from cardio_ib_app.core.arrays import Array, normalised, resampled
from cardio_ib_app.render.display import SCAR_THRESHOLD, Display, result_label
from cardio_ib_app.render.palette import INK, NO_VALUE, SCAR_OUTLINE, TRUE_OUTLINE
from cardio_ib_app.render.scales import activation_scale, potential_scale, scar_scale, tmp_scale
from cardio_ib_app.render.scene import Key, Scene

PLATEAU_MS = 100.0
"""A recording that ends sooner than this after its QRS shows little of the plateau."""


def _landmarks(anatomy: Anatomy) -> dict[str, Array]:
    """Nodes on the outside of the heart at which its parts are named."""
    where, nodes_mm = anatomy.coordinates, anatomy.grid.positions_mm
    off_lateral_deg = np.abs(where.angle_deg - 180)
    parts = {
        "LV": ~where.in_rv & (off_lateral_deg < 60) & (np.abs(where.height - 0.6) < 0.15),
        "RV": where.in_rv & (np.abs(where.height - 0.6) < 0.15),
        "Apex": where.height < 0.08,
    }
    places = {}
    for name, part in parts.items():
        if part.any():
            outward = normalised(where.outward[part].mean(axis=0))
            from_middle_mm = nodes_mm[part] - nodes_mm[part].mean(axis=0)
            aside_mm = np.linalg.norm(np.cross(from_middle_mm, outward), axis=1)
            places[name] = nodes_mm[part][np.argmax(from_middle_mm @ outward - 2 * aside_mm)]
    return places


class HeartScene(Scene):
    def __init__(self, plotter: pv.BasePlotter, display: Display, line_px: float) -> None:
        super().__init__(plotter, display, display.heart.shell, line_px)
        self._heart = display.heart if self.moves else display.still_heart
        self._mesh = self._heart.shell.mesh()

    def _draw_bare(self, quantity: str) -> None:
        result = self.display.result
        self._draw(self._mesh, color=NO_VALUE)
        if result is None:
            self.absence = "Not reconstructed yet."
        else:
            self.absence = f"{result_label(result)} gives no {quantity} for this beat."

    def _outline(self, scar: Array, colour: str, text: str) -> None:
        if np.nanmax(scar) > SCAR_THRESHOLD:
            heart = self.display.still_heart
            mesh = heart.shell.mesh()
            mesh["scar"] = heart.sample(scar)
            self._draw_lines(mesh.contour([SCAR_THRESHOLD], "scar"), colour, 2.0)
            self.keys.append(Key("line", colour, text))


class TmpScene(HeartScene):
    moves = True

    def __init__(self, plotter: pv.BasePlotter, display: Display, line_px: float = 1.0) -> None:
        super().__init__(plotter, display, line_px)
        self.title = "True TMP" if isinstance(display.result, Truth) else "Reconstructed TMP"
        self._potentials_mv, scale = display.field("tmp_mv"), tmp_scale()
        label = FIELDS["tmp_mv"].label
        if display.epicardial and display.epicardium:
            self.title, label = "Epicardial potential", "Against the electrodes' mean"
            self._heart, self._potentials_mv = display.epicardium, display.epicardial.potentials_mv
            scale = potential_scale(self._potentials_mv)
        if self._potentials_mv is None:
            self._draw_bare("transmembrane potential")
            return
        self._mesh["tmp_mv"] = np.zeros(self._mesh.n_points, np.float32)
        self._draw_map(self._mesh, "tmp_mv", scale)
        self.keys = [Key("name", INK, label)]

    def show_time(self, time_ms: float) -> None:
        if self._potentials_mv is not None and self.display.result is not None:
            now_mv = resampled(
                self._potentials_mv, self.display.result.time_ms, np.array([time_ms])
            )
            self._mesh["tmp_mv"][:] = self._heart.sample(now_mv[:, 0])


class ActivationScene(HeartScene):
    title = FIELDS["activation_ms"].label

    def __init__(self, plotter: pv.BasePlotter, display: Display, line_px: float = 1.0) -> None:
        super().__init__(plotter, display, line_px)
        activation_ms = display.activation_ms
        if activation_ms is None:
            self._draw_bare("activation times")
            return
        scale = activation_scale(activation_ms)
        if display.epicardium:
            self._heart, self._mesh = display.epicardium, display.epicardium.shell.mesh()
        active = self._mesh
        active["activation_ms"] = np.nan_to_num(self._heart.sample(activation_ms))
        self.keys = [Key("line", INK, f"every {scale.band_edges[1]:g} ms")]
        silence = np.nan_to_num(self._heart.sample(np.isnan(activation_ms).astype(float)), nan=1)
        if silence.any():
            active["silent"] = silence
            # The endocardium has no times to blend with, so the cut stays clear of it.
            edge = 0.01 if display.epicardium else 0.5
            active, silent = active.clip_scalar(scalars="silent", value=edge, both=True)
            self._draw(silent, color=NO_VALUE)
            if not display.epicardium:
                self.keys.append(Key("patch", NO_VALUE, "inactive"))
        self._draw_map(active, "activation_ms", scale)
        if active.n_cells:
            self._draw_lines(active.contour(scale.band_edges[1:-1], "activation_ms"), INK, 1.0)
        origins = [
            (Key("star", "#ffffff", "origin"), display.origin_mm),
            (Key("ring", TRUE_OUTLINE, "true origin"), display.true_origin_mm),
        ]
        self._places = [(key, place_mm) for key, place_mm in origins if place_mm is not None]
        # With no scar map of its own, a result has no other view that could show the true one.
        if display.true_scar is not None and display.field("scar_probability") is None:
            self._outline(display.true_scar, TRUE_OUTLINE, "true scar")
        self.keys += [key for key, _ in self._places]


class ScarScene(HeartScene):
    title = FIELDS["scar_probability"].label

    def __init__(self, plotter: pv.BasePlotter, display: Display, line_px: float = 1.0) -> None:
        super().__init__(plotter, display, line_px)
        scar = display.field("scar_probability")
        if scar is None:
            self._draw_bare("scar map")
            beat = display.case.beat
            if display.epicardial:
                self.absence = "No scar map: epicardial potentials do not tell scar from muscle."
            elif display.result is not None and beat.time_ms[-1] < beat.qrs_end_ms + PLATEAU_MS:
                self.absence = (
                    "No scar map: this method finds scar in the plateau after the QRS, "
                    "and the recording ends too soon."
                )
            return
        self._mesh["scar"] = self._heart.sample(scar)
        self._draw_map(self._mesh, "scar", scar_scale())
        self._outline(scar, SCAR_OUTLINE, f"{SCAR_THRESHOLD:.0%}".replace("%", " % outline"))
        if display.true_scar is not None:
            self._outline(display.true_scar, TRUE_OUTLINE, "true scar")
        if not self.keys:
            self.keys = [Key("name", INK, f"Below {100 * SCAR_THRESHOLD:.0f} % everywhere")]
        self._places = [
            (Key("name", INK, name), place_mm)
            for name, place_mm in _landmarks(display.case.anatomy).items()
        ]
