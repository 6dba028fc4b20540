"""The standard sides to look from. It is quick to import."""

BASE = "Base"
SIDES: dict[str, tuple[str, tuple[int, int] | None]] = {
    "AP": ("Anterior", (0, 0)),
    "PA": ("Posterior", (180, 0)),
    "LAO": ("Left anterior oblique", (45, 0)),
    "RAO": ("Right anterior oblique", (-30, 0)),
    "LL": ("Left lateral", (90, 0)),
    "Sup": ("Superior", (0, 90)),
    BASE: ("Base, down on the valves", None),
}
"""Each has its name, and its angles round to the patient's left and up, in degrees.

The base has no fixed angles, since it is seen along the heart's own long axis.
"""
STANDARD_SIDES = ("RAO", "LAO", BASE)
