"""Reading `--rhythm` and `--pacing-site`, whose values may name their ECG and its shape."""

import re
from collections.abc import Sequence
from pathlib import Path

from cardio_ib_app.cli.options import numbers_in
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.workflows.beat_facts import BeatFacts, BeatName, Sites

_SITE_ADVICE = "Give x, y and z in mm, as in 46,-65,-27 or paced.csv=46,-65,-27."


def read_beat_facts(
    ecgs: Sequence[Path], rhythm_texts: Sequence[str], site_texts: Sequence[str]
) -> tuple[str | None, Sites, BeatFacts]:
    """Returns the rhythm and the sites that name no ECG, and then the facts that do."""
    rhythms = dict(_split(text, "--rhythm", ecgs) for text in rhythm_texts)
    sites_mm: dict[BeatName | None, Sites] = {}
    for name, text in (_split(text, "--pacing-site", ecgs) for text in site_texts):
        x, y, z = numbers_in(text, 3, "--pacing-site", _SITE_ADVICE)
        sites_mm[name] = (*sites_mm.get(name, ()), (x, y, z))
    named = BeatFacts(
        {name: rhythm for name, rhythm in rhythms.items() if name},
        {name: sites for name, sites in sites_mm.items() if name},
    )
    return rhythms.get(None), sites_mm.get(None, ()), named


def _split(text: str, flag: str, ecgs: Sequence[Path]) -> tuple[BeatName | None, str]:
    """Splits `[ECG[:N]=]VALUE`. The ECG is given by its path, its file's name or its stem."""
    label, equals, value = text.rpartition("=")
    if not equals:
        return None, value
    shape = re.fullmatch(r"(.+):([0-9]{1,4})", label)
    path = Path(shape[1] if shape else label)
    places = [at for at, ecg in enumerate(ecgs) if ecg.resolve() == path.resolve()]
    places = places or [at for at, ecg in enumerate(ecgs) if str(path) in (ecg.name, ecg.stem)]
    if len(places) != 1:
        raise InputError(
            f"{flag} names '{path}', which is {len(places) or 'none'} of the ECGs given. Write "
            "one's path before the =, and ECG:N for its shape number N."
        )
    return (places[0], int(shape[2]) if shape else None), value
