"""The table of studies and of their methods. It is light, for the forms and `--help`."""

from dataclasses import dataclass

from cardio_ib_app.inverse.methods import METHODS, NETWORKS

PLAIN = "-plain"
"""This ends the name of a network as the paper has it, with no signature head or bypass to it."""
MEAN_BEAT = "mean"
"""This baseline ignores the ECG."""
DISTANCE_MAP = "epicardial-distance"
"""This is `epicardial`, with a distance map fitted to its times."""
GENERAL, TWIN, OWN = "general", "general-deterministic", "own"
"""These are a general network that the study trains, its twin, and svs trained in the test body."""

_LABELS = {
    "svs": "svs, stochastic",
    "svs-l": "svs-L, stochastic",
    "svs-noise-only": "svs, noise only",
    MEAN_BEAT: "Mean training beat",
    DISTANCE_MAP: "Epicardial, with a distance map",
    GENERAL: "General, stochastic",
    TWIN: "General, deterministic",
    OWN: "The body's own network",
}


@dataclass(frozen=True)
class Study:
    label: str
    question: str
    methods: tuple[str, ...] = ()
    usual: tuple[str, ...] = ()
    """These run unless others are chosen. If it is empty, all of them do."""
    data: str | None = None
    """This is what its folder of real data holds. A study with none simulates all its beats."""
    any_scar: bool = False
    """This is true if its scars may be healed ones."""
    generates_bodies: bool = False
    """This is true if it takes no anatomy."""

    def methods_for(self, scar_kind: str) -> tuple[str, ...]:
        """Lists its methods. With healed scar no network has a signature head, or a plain twin."""
        resting = scar_kind == "resting"
        return tuple(name for name in self.methods if resting or not name.endswith(PLAIN))


STUDIES = {
    "pathology": Study(
        "Pathology",
        "How well does each method find scars and origins that training never saw?",
        (
            *NETWORKS,
            *(name + PLAIN for name in NETWORKS),
            *("nearest", "greensite", "tikhonov", MEAN_BEAT),
        ),
        any_scar=True,
    ),
    "geometry": Study(
        "Geometry",
        "Does the bottleneck help when the heart is turned, or the electrodes are misplaced?",
        ("svs", "svs-l"),
        usual=("svs",),
    ),
    "flatness": Study(
        "Flatness",
        "Is a stochastic latent space flatter, and does a flatter one generalise better?",
        ("svs", "svs-noise-only", "svs-deterministic"),
        any_scar=True,
    ),
    "subjects": Study(
        "Subjects",
        "Does the bottleneck help on unseen bodies, and how many bodies must a network learn from?",
        (GENERAL, TWIN, OWN, "nearest"),
        generates_bodies=True,
    ),
    "specificity": Study(
        "Specificity",
        "Are a network's syntheses like its training beats, and do they cover them?",
        NETWORKS,
        any_scar=True,
    ),
    "realism": Study("Realism", "How like real ECGs are the simulated ones?", data="ECGs"),
    "real": Study(
        "Real hearts",
        "How does each method do on real cases, against what was measured in them?",
        tuple(METHODS),
        data="cases",
    ),
}


def method_label(method: str) -> str:
    if method.endswith(PLAIN):
        return f"Plain {method_label(method.removesuffix(PLAIN))}"
    return _LABELS.get(method) or METHODS[method].label
