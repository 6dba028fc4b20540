import json
from dataclasses import replace

import numpy as np
import pytest
import pyvista

import cardio_ib_app as cib
from cardio_ib_app.anatomy.heart.regions import Region, region_site_mm
from cardio_ib_app.anatomy.heart.segments import WALL_SEGMENTS
from cardio_ib_app.cli.app import main
from cardio_ib_app.inverse.known_facts import KnownFacts
from cardio_ib_app.workflows.pacing import Pacer
from cardio_ib_app.workflows.reconstruct import reconstruct_case
from cardio_ib_app.workflows.sandbox import Sandbox
from cardio_ib_app.workflows.sandbox_setup import Setup


@pytest.fixture(scope="module")
def sandbox(standard):
    return Sandbox(standard)


def fitted(sandbox, setup, **known):
    case = sandbox.case(sandbox.simulate(replace(setup, leads="12-lead")))
    return reconstruct_case(case, "fit", known=KnownFacts(rhythm=setup.rhythm, **known))


@pytest.fixture(scope="module")
def lbbb(sandbox):
    return fitted(sandbox, Setup("lbbb"))


@pytest.fixture(scope="module")
def plan(lbbb):
    return cib.pace(lbbb)


def test_the_unpaced_heart_of_a_saved_case_gives_the_fit_again(lbbb, tmp_path):
    cib.save_case(lbbb, tmp_path / "case.cib")
    before = Pacer(cib.open_case(tmp_path / "case.cib")).plan((), is_pace_map=False).before
    np.testing.assert_allclose(before.activation_ms, lbbb.result.fields["activation_ms"], atol=0.01)
    np.testing.assert_allclose(before.ecg_mv, lbbb.result.reprojected_mv, atol=0.02)
    summary = cib.summarise_case(lbbb)
    assert (before.qrs_ms, before.dyssynchrony) == (summary.qrs_ms, summary.dyssynchrony)


def test_the_best_site_in_a_left_block_is_lateral_and_helps_the_true_heart(sandbox, plan):
    best, before, after = plan.search.sites[0], plan.before, plan.after
    assert best.segment in WALL_SEGMENTS["lateral"]
    assert [lead.site_mm for lead in plan.leads] == [best.site_mm]
    assert after.dyssynchrony.lvtat_ms < before.dyssynchrony.lvtat_ms - 15
    assert after.dyssynchrony.veu_ms < before.dyssynchrony.veu_ms - 25
    assert after.qrs_ms < before.qrs_ms - 10
    in_lv = ~sandbox.anatomy.coordinates.in_rv
    unpaced_ms, paced_ms = (
        np.ptp(sandbox.simulate(Setup("lbbb", sites_mm, 15)).beat.activation_ms[in_lv])
        for sites_mm in ((), (best.site_mm,))
    )
    assert paced_ms < unpaced_ms - 15
    assert np.isnan(plan.search.scores[~in_lv]).all()


def test_a_late_lead_changes_nothing_and_an_early_one_takes_over(lbbb, plan):
    site_mm = plan.leads[0].site_mm
    late, early = (cib.pace(lbbb, [(*site_mm, delay_ms)]).after for delay_ms in (200, -200))
    np.testing.assert_allclose(late.activation_ms, plan.before.activation_ms, atol=1e-3)
    assert late.qrs_ms == pytest.approx(plan.before.qrs_ms)
    assert early.activation_ms.argmin() == lbbb.anatomy.grid.nearest_node(np.array(site_mm))
    assert early.activation_ms.min() == pytest.approx(plan.before.activation_ms.min(), abs=1e-3)
    assert early.dyssynchrony.veu_ms < -30


def test_a_known_scar_takes_no_lead(sandbox, plan):
    nodes_mm, site_mm = sandbox.anatomy.grid.positions_mm, plan.leads[0].site_mm
    in_scar = np.linalg.norm(nodes_mm - site_mm, axis=1) < 20
    scar = frozenset(np.flatnonzero(in_scar).tolist())
    case = fitted(sandbox, Setup("lbbb", scar=scar), scar_nodes=scar)
    np.testing.assert_array_equal(case.result.fields["scar_probability"] >= 0.5, in_scar)
    found = cib.pace(case)
    assert all(np.linalg.norm(np.subtract(s.site_mm, site_mm)) > 22 for s in found.search.sites)
    assert np.isnan(found.search.scores[in_scar]).all()
    assert ["cannot show scar" in " ".join(one.warnings) for one in (plan, found)] == [True, False]
    with pytest.raises(cib.InputError, match="in scar"):
        cib.pace(case, [site_mm])


def test_a_pace_map_matches_best_near_the_true_focus(sandbox, standard):
    focus_mm = region_site_mm(standard, Region.RVOT_FREE_WALL)
    case = fitted(sandbox, Setup("ectopic", (tuple(focus_mm),)))
    found = cib.pace(case)
    assert found.is_pace_map
    assert np.linalg.norm(found.leads[0].site_mm - focus_mm) < 15
    assert found.after.match == pytest.approx(np.nanmax(found.search.scores), abs=1e-4)
    assert found.after.match > 0.97
    assert cib.pace(case, [cib.segment_centre_mm(standard, 10)]).after.match < 0.3


def test_pacing_at_a_focus_that_enters_the_purkinje_network_gives_its_beat(lbbb, standard):
    # The conducted wave stands for what such a focus sets off, which muscle alone cannot give.
    first = lbbb.result.fields["activation_ms"].argmin()
    site_mm = tuple(standard.grid.positions_mm[first].tolist())
    focal = replace(lbbb.result.fitted, rhythm="ectopic", sites_mm=(site_mm,))
    case = lbbb.with_reconstruction(replace(lbbb.result, fitted=focal))
    entering, alone = (cib.pace(one, [site_mm], pace_map=True).after for one in (case, lbbb))
    assert entering.match > 0.97 > alone.match
    assert cib.pace(case, [cib.segment_centre_mm(standard, 5)], pace_map=True).after.match < 0.5


def test_a_lone_beat_that_may_be_a_left_block_is_not_pace_mapped(lbbb):
    read_as = replace(lbbb.result.fitted, rhythm="ectopic", given=())
    lone = lbbb.with_reconstruction(replace(lbbb.result, fitted=read_as))
    among_others = lone.replace_selected(beat=replace(lone.beat, group=2))
    assert [Pacer(case).is_surely_ectopic for case in (lone, among_others)] == [False, True]


def test_a_slow_fit_of_a_narrow_beat_does_not_widen_a_paced_one(lbbb, standard):
    heart, lead = lbbb.result.heart, (*region_site_mm(standard, Region.RV_APEX), -200)
    slow = replace(heart, speed_share=heart.speed_share / 2)
    narrow = replace(lbbb.result, fitted=replace(lbbb.result.fitted, rhythm="sinus"), heart=slow)
    after = cib.pace(lbbb.with_reconstruction(narrow), [lead]).after
    assert 120 < np.ptp(after.activation_ms) < 200


@pytest.mark.parametrize(
    ("site", "cause"),
    [((0, 0), "x, y and z"), ((0, 0, np.nan), "x, y and z"), ((900, 0, 0), "from the muscle")],
)
def test_a_bad_site_is_refused_by_its_cause(lbbb, site, cause):
    with pytest.raises(cib.InputError, match=cause):
        cib.pace(lbbb, [site])


def test_a_plan_says_what_was_assumed_of_the_anatomy(lbbb, plan):
    note = "Only the epicardium is given, so the walls are assumed."
    assumed = replace(lbbb, anatomy=replace(lbbb.anatomy, notes=(note,)))
    assert note in cib.pace(assumed, [plan.leads[0].site_mm]).warnings


def test_a_search_that_finds_no_gain_says_so(plan):
    unpaced = replace(plan.search.sites[0], beat=plan.before)
    useless = plan.with_search(replace(plan.search, sites=(unpaced,)))
    assert ["no gain" in each.warnings[-1] for each in (plan, useless)] == [False, True]


def test_a_damaged_heart_is_refused(lbbb):
    heart = lbbb.result.heart
    for damage in ({"speed_share": heart.speed_share[:9]}, {"layers_m_per_s": (-1.0, 1.0)}):
        with pytest.raises(cib.InputError, match="damaged"):
            cib.pace(lbbb.with_reconstruction(replace(lbbb.result, heart=replace(heart, **damage))))


def test_the_command_adds_the_best_site_to_a_given_lead(lbbb, standard, tmp_path, capsys):
    cib.save_case(lbbb, tmp_path / "case.cib")
    rv_lead = ",".join(map(str, [*region_site_mm(standard, Region.RV_APEX), -20]))
    flags = ["--site", rv_lead, "--search", "--json", "--out", str(tmp_path / "plan")]
    with pytest.raises(SystemExit, match="0"):
        main(["pace", str(tmp_path / "case.cib"), *flags])
    printed = capsys.readouterr()
    facts = json.loads(printed.out)
    assert "never been checked against outcomes" in printed.err
    assert facts == json.loads((tmp_path / "plan" / "pacing.json").read_text())
    keys = {"qrs_ms", "lvtat_ms", "rvtat_ms", "veu_ms", "latest_segment"}
    assert facts["before"].keys() >= keys
    assert facts["sites"][0].keys() >= {"site_mm", "segment", *keys}
    assert facts["after"].items() <= facts["sites"][0].items()
    assert [lead["delay_ms"] for lead in facts["leads"]] == [-20, -20]
    maps = pyvista.read(tmp_path / "plan" / "pacing.vtp")
    assert np.nanmax(maps["activation_after_ms"]) < np.nanmax(maps["activation_before_ms"])
    assert (tmp_path / "plan" / "pacing.pdf").read_bytes().startswith(b"%PDF")
