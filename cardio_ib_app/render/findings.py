"""A result's rhythm, origin and scar in words, with what was given and what was found."""

from cardio_ib_app.analysis.summary import Dyssynchrony, Fitted, Summary
from cardio_ib_app.anatomy.heart.regions import Region
from cardio_ib_app.anatomy.heart.segments import segment_text
from cardio_ib_app.render.readings import scar_readings
from cardio_ib_app.render.wording import Reading, chance, number
from cardio_ib_app.simulation.rhythm_names import CONDUCTED_RHYTHMS, RHYTHM_LABELS

_REGIONS_SHOWN = _SEGMENTS_SHOWN = 3
_RIVALS_SHOWN = 5
_LEAST_NAMED_CHANCE = 0.2
_GIVEN = {
    "rhythm": "the rhythm",
    "pacing_sites": "the pacing sites",
    "no_scar": "no scar",
    "scar_map": "the scar map",
}


def rhythm_text(summary: Summary) -> str:
    """Returns the rhythm with its probability, or nothing if the method names none."""
    if summary.rhythm is None or (fitted := summary.fitted) is None:
        return ""
    label = RHYTHM_LABELS[summary.rhythm]
    # In a fusion beat, the rhythm that was given is the conducted one.
    if "rhythm" in fitted.given and fitted.fused_with is None:
        return f"{label} (given)"
    probability = fitted.rhythm_probability
    return label if probability is None else f"{label} ({chance(probability)})"


def region_readings(summary: Summary) -> list[Reading]:
    """Returns the likeliest regions of origin, each with its probability."""
    ranked = [
        (Region(each.region).label, chance(each.probability))
        for each in summary.origin_regions or ()
    ]
    meaning = "The probability that the beat starts in each region:\n" + "\n".join(
        f"{label}: {text}" for label, text in ranked
    )
    return [Reading(label, text, meaning) for label, text in ranked[:_REGIONS_SHOWN]]


def dyssynchrony_readings(found: Dyssynchrony | None) -> list[Reading]:
    """Returns LVTAT, RVTAT, VEU and the latest segment, each with its interval if it has one."""
    if found is None:
        return []

    def timed(
        label: str, ms: float | None, within: tuple[float, ...] | None, meaning: str
    ) -> Reading:
        if ms is None or within is None:
            return Reading(label, number(ms, 0, "ms"), meaning)
        value = f"{number(ms, 0, 'ms')} ({number(within[0], 0)} to {number(within[1], 0)})"
        return Reading(label, value, f"{meaning} The 90 % interval is in brackets.")

    span = "The time from the earliest to the latest activation in the "
    uncoupling = (
        "Ventricular electrical uncoupling: the mean time of the left epicardium less that of the "
        "right. It is high in left bundle branch block, and negative in right."
    )
    latest = Reading(
        "Latest in LV",
        segment_text(found.latest_segment),
        "The AHA segment with the latest mean activation time.",
    )
    others = (found.latest_segments or ())[1:]
    listed = f"segment{'s' * (len(others) > 1)} {', '.join(map(str, others))}"
    rivals = Reading(
        "Or perhaps",
        listed if len(others) <= _RIVALS_SHOWN else f"any of {len(others)} other segments",
        "Within the intervals, any of these could be the latest instead: "
        f"{'; '.join(map(segment_text, others))}.",
    )
    return [
        timed("LVTAT", found.lvtat_ms, found.lvtat_interval_ms, f"{span}LV, with the septum."),
        timed("RVTAT", found.rvtat_ms, found.rvtat_interval_ms, f"{span}RV's free wall."),
        timed("VEU", found.veu_ms, found.veu_interval_ms, uncoupling),
        latest,
        *([rivals] if others else []),
    ]


def details(summary: Summary) -> list[str]:
    """Returns sentences on the pacing sites, fusion, the scar's place and what was given."""
    if (fitted := summary.fitted) is None:
        return []
    sentences, sites = [], [Region(name).label for name in summary.site_regions]
    if len(sites) > 1:
        sentences.append(_sites_sentence(fitted, sites))
    if fitted.fused_with is not None:
        sentences.append(
            f"It fuses with a conducted beat: {RHYTHM_LABELS[fitted.fused_with].lower()}."
        )
    if len(sites) == 1 and fitted.delay_ms is not None:
        order = "before" if fitted.delay_ms >= 0 else "after"
        sentences.append(f"The site fires {_delay(fitted)} {order} the conducted impulse.")
    if place := scar_place(summary):
        sentences.append(place)
    if fitted.given:
        sentences.append(f"Taken as given: {', '.join(_GIVEN[name] for name in fitted.given)}.")
    return sentences


def scar_place(summary: Summary) -> str:
    """Returns a sentence on the segments that are likeliest to hold scar, if any is likely."""
    ranked = summary.likeliest_scar_segments() if summary.scar_chance is not None else []
    named = [
        f"{segment_text(segment)} {chance(probability)}"
        for rank, (segment, probability) in enumerate(ranked[:_SEGMENTS_SHOWN])
        if probability >= _LEAST_NAMED_CHANCE or (summary.scar_found and rank == 0)
    ]
    subject = "Scar is" if summary.scar_found else "Any scar would be"
    # A narrow panel must not break a line between a number and its sign.
    places = "; ".join(named).replace(" %", "\N{NO-BREAK SPACE}%")
    return f"{subject} likeliest in: {places}." if named else ""


def scar_text(summary: Summary) -> str:
    """Returns the scar and its probability on one line, or nothing if the method seeks none."""
    if summary.scar_status is None:
        return ""
    return " ".join(f"{each.label}: {each.value}." for each in scar_readings(summary))


def headline(summary: Summary, most_regions: int = _REGIONS_SHOWN) -> str:
    """Returns the rhythm and the ranked regions on one line, or nothing if there are neither."""
    ranked = region_readings(summary)[:most_regions]
    regions = "; ".join(f"{each.label} {each.value}" for each in ranked)
    origin = regions and f"{origin_heading(summary)}: {regions}"
    return ". ".join(filter(None, [rhythm_text(summary), origin]))


def origin_heading(summary: Summary) -> str:
    return "Earliest activation" if len(summary.site_regions) > 1 else "Origin"


def origin_text(summary: Summary) -> str | None:
    """Returns the origin for a table's cell: the likeliest region, or else the AHA segment."""
    if summary.rhythm is not None and summary.rhythm in CONDUCTED_RHYTHMS:
        return f"none: {RHYTHM_LABELS[summary.rhythm].lower()}"
    if summary.origin_regions:
        return Region(summary.origin_regions[0].region).label
    return summary.origin_segment


def _sites_sentence(fitted: Fitted, sites: list[str]) -> str:
    which = "" if len(sites) == 2 else "the first two "
    apart = "" if fitted.delay_ms is None else f", {which}{_delay(fitted)} apart"
    hows = ["given" if is_given else "found" for is_given in fitted.sites_given]
    if len(set(hows)) > 1:
        marked = (f"{site} ({how})" for site, how in zip(sites, hows, strict=True))
        return f"Sites: {', then '.join(marked)}{apart}."
    return f"Sites {hows[0] if hows else 'found'}: {', then '.join(sites)}{apart}."


def _delay(fitted: Fitted) -> str:
    return number(abs(fitted.delay_ms or 0), 0, "ms")
