"""The units that files may state, in lower case, and their sizes in mV, ms and mm."""

_MICRO = ("u", "\N{MICRO SIGN}", "\N{GREEK SMALL LETTER MU}")

MV_PER_UNIT = {
    **dict.fromkeys(["v", "volt", "volts"], 1e3),
    **dict.fromkeys(["mv", "millivolt", "millivolts"], 1.0),
    **dict.fromkeys([*(f"{micro}v" for micro in _MICRO), "microvolt", "microvolts"], 1e-3),
    "nv": 1e-6,
}
MS_PER_UNIT = {
    **dict.fromkeys(["s", "sec", "secs", "second", "seconds"], 1e3),
    **dict.fromkeys(["ms", "msec", "millisecond", "milliseconds"], 1.0),
    **dict.fromkeys([f"{micro}s" for micro in _MICRO], 1e-3),
}
MM_PER_UNIT = {
    **dict.fromkeys(["m", "metres", "meters"], 1e3),
    **dict.fromkeys(["cm", "centimetres", "centimeters"], 10.0),
    **dict.fromkeys(["mm", "millimetres", "millimeters"], 1.0),
    **dict.fromkeys([f"{micro}m" for micro in _MICRO], 1e-3),
}
