"""An anatomy that is already built, cut to another grid."""

from dataclasses import replace

from cardio_ib_app.anatomy.build import build_anatomy
from cardio_ib_app.anatomy.model import Anatomy
from cardio_ib_app.core.progress import Progress, silent


def regridded(anatomy: Anatomy, spacing_mm: float | None, progress: Progress = silent) -> Anatomy:
    """Built again from its meshes, with its corrections. None keeps the spacing that it has."""
    body = anatomy.body_as_found
    built = build_anatomy(
        [anatomy.heart],
        None if anatomy.torso_assumed else body.torso,
        None if anatomy.electrodes_assumed else body.electrodes,
        name=anatomy.name,
        lungs=body.lungs,
        given_transfer=anatomy.given_transfer,
        adjustment=anatomy.adjustment,
        spacing_mm=spacing_mm or anatomy.grid.spacing_mm,
        is_template=anatomy.is_template,
        progress=progress,
    )
    return replace(built, notes=anatomy.notes, repairs=anatomy.repairs)
