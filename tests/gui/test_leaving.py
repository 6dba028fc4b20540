import multiprocessing
import threading
import weakref
from dataclasses import replace
from pathlib import Path
from queue import SimpleQueue
from types import SimpleNamespace

import pytest
from PySide6.QtWidgets import QApplication

from cardio_ib_app import save_case
from cardio_ib_app.gui.state.jobs import JobRunner, Lane, LatestJob
from cardio_ib_app.gui.state.requests import BeatRequest
from cardio_ib_app.gui.state.session import Session
from cardio_ib_app.gui.widgets.status import StatusBar


def test_cases_that_have_been_closed_are_let_go(user, tmp_path):
    window, commands = user.window, user.window.prompts.commands
    save_case(user.session.case, tmp_path / "case.cib")
    anatomies, counts = [], []
    for page in ("compare", "sandbox", "training", *["explore"] * 5):
        window.show_page(page)
        commands.open_saved(tmp_path / "case.cib")
        user.wait()
        anatomies.append(weakref.ref(user.session.case.anatomy))
        actors = [pane.plotter.renderer.GetActors() for pane in window.explore.views.panes]
        counts.append(
            (
                len(QApplication.allWidgets()),
                sum(collection.GetNumberOfItems() for collection in actors),
            )
        )
        user.take("File", "Close case")
        user.wait()
    # What was prepared for the last two anatomies is cached for their next ECGs.
    assert [reference() is None for reference in anatomies[3:-2]] == [True] * 3
    assert counts[-1] == counts[-3]
    assert window.explore.welcome.isVisible()


def test_a_result_never_lands_in_another_case_and_quitting_stops_its_job(
    user, release_case, tmp_path, qtbot
):
    window, session = user.window, user.session
    save_case(release_case, tmp_path / "other.cib")

    def fit_until(has_begun):
        session.choose_method("fit")
        session.playhead.set_playing(False)
        user.click(window.explore.case_panel.run)
        qtbot.waitUntil(lambda: bool(has_begun()), timeout=180_000)
        assert window.runner.active(Lane.LONG)

    fit_until(lambda: session.unsaved)
    user.drop(tmp_path / "other.cib")
    for answer in ("Yes", "Discard"):
        user.answer(answer)
    user.wait()
    assert [result.method for result in session.case.reconstructions] == ["svs"]
    assert all(pane.scene.display is session.display for pane in window.explore.views.panes)

    fit_until(multiprocessing.active_children)
    user.take("File", "Quit")
    user.answer("Yes")
    assert not window.isVisible()
    assert not any(thread.name.startswith("long-job") for thread in threading.enumerate())
    assert not multiprocessing.active_children()


def test_opening_a_case_stops_a_simulation_that_would_replace_it(user):
    commands, opened = user.window.prompts.commands, user.session.opened
    user.window.show_page("compare")
    user.wait()
    comparing = user.window.page._commands
    commands.simulate(BeatRequest())
    assert not comparing.may_tune
    commands.open_prepared(opened)
    user.wait()
    assert user.session.case is opened.case
    assert comparing.may_tune


@pytest.mark.parametrize("is_same_beat", [True, False])
def test_a_case_keeps_its_file_if_a_result_arrives_while_it_is_saved(example_case, is_same_beat):
    session, beat = Session(), example_case.beat
    now = example_case.replace_selected(beat=beat if is_same_beat else replace(beat))
    session.opened, session.unsaved = SimpleNamespace(case=now), True
    session.mark_saved(example_case, Path("a.cib"))
    assert (session.path, session.unsaved) == (Path("a.cib") if is_same_beat else None, True)


def test_cancel_leaves_no_view_waiting_for_its_job(qtbot):
    posted, release, shown = SimpleQueue(), threading.Event(), []
    runner = JobRunner(posted.put)
    qtbot.addWidget(status := StatusBar(Session(), runner))
    preview = LatestJob(runner, "Reading", Lane.INTERACTIVE)
    preview.submit(lambda _: release.wait(10), shown.append, pytest.fail)
    qtbot.waitUntil(lambda: not status.bar.isHidden())
    assert status.cancel.isHidden()
    status.cancel.click()
    release.set()
    posted.get(timeout=10)()
    runner.shut_down()
    assert shown == [True]


def test_a_recent_file_on_the_welcome_screen_outlasts_the_menu(user, tmp_path):
    user.window.preferences.add_recent(tmp_path / "a.cib")
    (shown,) = user.window.menu_actions.recent_files()
    assert user.window.menu_actions.recent_files() == [shown]
