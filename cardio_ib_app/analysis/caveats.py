"""The limits of a reconstruction from twelve leads, which go wherever its maps are shown."""

from cardio_ib_app.analysis.results import Reconstruction
from cardio_ib_app.anatomy.model import Anatomy
from cardio_ib_app.signals.recording import Beat


def twelve_lead_caveats(anatomy: Anatomy, beat: Beat, result: Reconstruction) -> tuple[str, ...]:
    """Returns the sentences that apply to this result. A result from a vest has none."""
    if beat.leads.unipolar:
        return ()
    caveats = []
    if result.regularisation is not None:
        maps = "epicardial maps" if result.epicardial else "this method's maps"
        caveats.append(f"Twelve leads are too few for {maps}, which show only a trend.")
    if result.fitted is not None and {"no_scar", "scar_map"} & set(result.fitted.given):
        caveats.append("Twelve leads say little of the heart.")
    elif "scar_probability" in result.fields:
        place = " on a template" if anatomy.is_template else ""
        caveats.append(
            f"Twelve leads say little of the heart. Any scar is inferred{place}, and is not "
            "validated against imaging."
        )
    return tuple(caveats)


def result_warnings(anatomy: Anatomy, beat: Beat, result: Reconstruction) -> tuple[str, ...]:
    """Returns the caveats, which a saved result may lack, and then its other warnings."""
    return tuple(dict.fromkeys((*twelve_lead_caveats(anatomy, beat, result), *result.warnings)))
