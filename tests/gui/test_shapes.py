"""A recording's shapes of beat: their names, and what each keeps while another is on show."""

import threading
from dataclasses import replace

import pytest

from cardio_ib_app import open_case
from cardio_ib_app.case.view import MapChoice, View
from cardio_ib_app.files.ecg.text import write_ecg_csv
from cardio_ib_app.gui.state.layouts import following, leading_maps
from cardio_ib_app.gui.state.requests import KnownRequest
from cardio_ib_app.gui.state.shapes import case_shapes
from cardio_ib_app.render.display import make_display
from cardio_ib_app.signals.recording import BeatGroup
from tests.cli.test_one_patient import strip


def fitted_as(case, rhythm, **changes):
    result = case.result
    return replace(result, fitted=replace(result.fitted, rhythm=rhythm), **changes)


def test_a_shape_is_named_by_its_fitted_rhythm_and_is_a_pvc_only_if_it_is_early(example_case):
    times_ms = (0, 800, 1600, 3200, 4000, 6400), (2100,), (5600,), (6900,)
    groups = tuple(
        BeatGroup(number, "ectopic" if number > 1 else "dominant", times, 100.0)
        for number, times in enumerate(times_ms, start=1)
    )
    beats = [replace(example_case.beat, groups=groups, group=number) for number in (1, 2, 3, 4)]
    case = example_case.replace_selected(beat=beats[0], reconstructions=())

    def names():
        return [shape.name for shape in case_shapes(case)]

    assert names() == ["Dominant", "Ectopic 1", "Other", "Ectopic 2"]
    case = case.with_reconstruction(fitted_as(example_case, "lbbb", provisional=True))
    assert names()[0] == "Dominant"
    case = case.with_reconstruction(fitted_as(example_case, "sinus"))
    for beat in (beats[2], beats[1]):
        case = case.add_beat(case.recording, beat)
        case = case.with_reconstruction(fitted_as(example_case, "ectopic"))
    case = case.add_beat(case.recording, replace(beats[3], is_paced=True))
    assert names() == ["Sinus", "PVC 1", "Ectopic 2", "Paced"]


def test_the_maps_follow_the_result_until_the_user_changes_one(example_case):
    fields = {**example_case.result.fields}
    del fields["origin_probability"]
    focus = make_display(example_case, example_case.result)
    sinus = make_display(example_case, fitted_as(example_case, "sinus", fields=fields))
    view = View(leading_maps(focus))
    assert [choice.name for choice in following(view, focus, sinus).maps] == ["activation", "scar"]
    own = replace(view, maps=(view.maps[0], MapChoice("velocity")))
    assert following(own, focus, sinus) == own


@pytest.fixture
def patient(start, tmp_path):
    """Sinus beats and PVCs in a folder, which opens to a method that answers at once."""
    (tmp_path / "ecgs").mkdir()
    write_ecg_csv(strip(), tmp_path / "ecgs" / "pvc.csv")
    user = start(tmp_path / "absent.cib")
    user.session.choose_method("tikhonov")
    user.drop(tmp_path / "ecgs")
    user.wait()
    return user


def test_each_shape_keeps_its_results_view_and_facts_and_all_are_saved(
    patient, tmp_path, monkeypatch
):
    user, session, explore = patient, patient.session, patient.window.explore
    worker, (dominant, ectopic) = explore.prompts.commands.worker, explore.shapes.cards
    assert (dominant.text(), ectopic.text()) == ("Dominant ×5", "Ectopic ×2")
    user.press(user.window.menu_actions.four_views)
    user.press(user.window.menu_actions.tools.cut)
    user.choose(explore.case_panel.known.rhythm, "lbbb")
    session.playhead.seek(session.display.mid_qrs_ms + 20)
    user.wait()
    first, seen = session.case.result, session.current_view

    # The ectopic beat's result arrives only once the user has gone back.
    may_end, solve = threading.Event(), worker.reconstruct
    monkeypatch.setattr(worker, "reconstruct", lambda *given: may_end.wait(60) and solve(*given))
    for card in (ectopic, dominant):
        user.click(card)
        user.qtbot.waitUntil(card.isChecked, timeout=60_000)
        assert ectopic.detail == "Reconstructing…"
        assert session.known == KnownRequest("lbbb" if card is dominant else None)
    may_end.set()
    user.wait()
    assert (session.display.result, session.current_view) == (first, seen)
    assert explore.case_panel.known.text() == "What is known (1)"
    second = session.case.select(1).result
    user.click(ectopic)
    user.wait()
    assert (session.display.result, session.view.cut) == (second, None)

    user.press(user.window.menu_actions.four_views)
    user.pick_file(user.window.menu_actions.save, tmp_path / "both.cib")
    user.wait()
    saved = open_case(tmp_path / "both.cib")
    assert [len(entry.reconstructions) for entry in saved.beats] == [1, 1]
    assert (saved.beats[0].view, len(saved.view.maps)) == (seen, 2)
    user.drop(tmp_path / "both.cib")
    user.wait()
    user.click(dominant)
    user.wait()
    assert (session.current_view, session.unsaved) == (seen, False)


def test_results_from_all_shapes_together_and_from_compare_reach_each_card(patient, monkeypatch):
    user, session, explore = patient, patient.session, patient.window.explore
    worker = explore.prompts.commands.worker
    monkeypatch.setattr(worker, "run", lambda work, progress, *_: work(progress))
    for card in explore.shapes.cards[1::-1]:
        user.click(card)
        user.wait()
    user.press(user.window.menu_actions.pages["compare"])
    user.wait()
    page = user.window.page
    user.click(page.choices.add_beats)
    user.take_from(page.choices.add_menu, "Shape 2")
    user.wait()
    # Compare's own copy of the shape is older than this result.
    user.window.menu_actions.reconstruct_shapes.trigger()
    user.wait()
    together = session.case.select(1).result

    user.click(page.choices.methods["greensite"])
    user.click(page.choices.run)
    user.wait()
    user.window.show_page("explore")
    user.click(explore.shapes.cards[1])
    user.wait()
    kept, compared = session.case.reconstructions
    assert (kept, compared.method) == (together, "greensite")
