"""Stand-ins for what the fit can say of scar, made from a case that it has fitted."""

from dataclasses import replace

import numpy as np

SEGMENT_CHANCES = {7: 0.82, 13: 0.75, 8: 0.6, 1: 0.3}


def not_assessed(case):
    found = case.result
    scar = np.full_like(found.fields["scar_probability"], np.nan)
    fitted = replace(found.fitted, scar_chance=None, scar_kind=None, segment_scar_chances=())
    fields = found.fields | {"scar_probability": scar}
    return case.with_reconstruction(replace(found, fields=fields, fitted=fitted, warnings=()))


def with_segment_chances(case):
    chances = tuple(SEGMENT_CHANCES.get(segment, 0.04) for segment in range(1, 18))
    fitted = replace(case.result.fitted, scar_chance=0.93, segment_scar_chances=chances)
    return case.with_reconstruction(replace(case.result, fitted=fitted))
