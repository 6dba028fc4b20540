"""What the user can ask of a comparison, as jobs whose outcome changes it."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from psygnal import Signal

from cardio_ib_app.core.errors import InputError
from cardio_ib_app.gui.state.commands import ECG_OPTIONS, Commands
from cardio_ib_app.gui.state.compare import tasks
from cardio_ib_app.gui.state.compare.comparison import ComparedBeat, Comparison, Entry
from cardio_ib_app.gui.state.jobs import CancelScope, Job, Lane
from cardio_ib_app.gui.state.requests import EcgFile
from cardio_ib_app.gui.state.tasks import OpenCase
from cardio_ib_app.gui.state.wording import explain
from cardio_ib_app.inverse.methods import METHODS, methods_giving
from cardio_ib_app.inverse.methods.base import Gives
from cardio_ib_app.render.display import Display
from cardio_ib_app.render.maps.comparison_table import Row, record


class CompareCommands:
    options_missing = Signal(list)
    """Gives the `EcgFile`s that could not be read without an option, such as their rate."""

    def __init__(self, commands: Commands, comparison: Comparison) -> None:
        self._session, self._runner = commands.session, commands.runner
        self._commands, self._comparison = commands, comparison
        self._running: Job | None = None

    @property
    def busy_with(self) -> list[Job]:
        """The jobs that began with the case as it was, and would undo a change made meanwhile."""
        return [job for job in self._runner.active(Lane.LONG) if job.scope is CancelScope.OPEN_CASE]

    @property
    def may_tune(self) -> bool:
        """Whether λ may change now, which it may not while a job could replace the case."""
        jobs = self._runner.active(Lane.LONG)
        return all(job is self._running or job.scope is CancelScope.NONE for job in jobs)

    def would_train(self, entries: Sequence[Entry]) -> list[Entry]:
        """Returns the entries that must train first, allowing for a chosen model file."""
        session = self._session
        given = METHODS[session.method].network if session.model else None
        untrained = [entry for entry in entries if entry.method in entry.beat.opened.untrained]
        return [entry for entry in untrained if METHODS[entry.method].network != given]

    def run(self, methods: list[str]) -> None:
        """Runs the missing methods, the quick first, so that there is something to see early."""
        comparison, session = self._comparison, self._session
        entries = comparison.missing(methods)
        slow = self.would_train(entries)
        quick = methods_giving(Gives.QUICK_ANSWER)
        entries.sort(key=lambda entry: (entry in slow, entry.method not in quick))

        def arrived(found: tuple[int, Display]) -> None:
            comparison.put_result(entries[found[0]].beat, found[1])
            comparison.commit()

        def done(failures: dict[int, InputError]) -> None:
            names = [f"{METHODS[entry.method].label} on {entry.beat.name}" for entry in entries]
            self._report_first(
                [f"{names[index]}: {explain(error)}" for index, error in failures.items()]
            )

        wanted = [(entry.beat.case, entry.method) for entry in entries]
        run = partial(tasks.run_methods, self._commands.worker, wanted, session.model)
        work = self._commands.on_device(run) if slow else partial(run, session.device)
        self._running = self._commands.start(
            "Comparison", Lane.LONG, work, done, CancelScope.OPEN_CASE, on_provisional=arrived
        )

    def add_files(self, files: Sequence[EcgFile]) -> None:
        comparison, case = self._comparison, self._session.case
        if case is None:
            return

        def arrived(found: tuple[EcgFile, OpenCase]) -> None:
            comparison.add(ComparedBeat(found[1], found[0]))

        def done(failures: dict[EcgFile, InputError]) -> None:
            incomplete = [file for file, error in failures.items() if error.option in ECG_OPTIONS]
            self._report_first(
                [explain(error) for file, error in failures.items() if file not in incomplete]
            )
            if incomplete:
                self.options_missing.emit(incomplete)

        work = partial(tasks.read_beats, files, case.anatomy, self._session.truth_files)
        self._commands.start(
            "Adding beats",
            Lane.INTERACTIVE,
            work,
            done,
            CancelScope.OPEN_CASE,
            on_provisional=arrived,
        )

    def add_shapes(self, beat: ComparedBeat, groups: Sequence[int]) -> None:
        def done(shapes: list[OpenCase]) -> None:
            for opened in shapes:
                self._comparison.add(ComparedBeat(opened, beat.source))

        work = partial(tasks.other_shapes, beat.case, groups)
        self._commands.start("Adding beats", Lane.INTERACTIVE, work, done, CancelScope.OPEN_CASE)

    def add_truth(self, chosen: ComparedBeat, *paths: Path) -> None:
        """Adds truth to the chosen beat, and to each other beat whose ECG a file names."""
        comparison = self._comparison
        beats = [chosen, *(beat for beat in comparison.beats if beat is not chosen)]

        def done(added: tasks.AddedTruth) -> None:
            problems = []
            for beat, outcome in zip(beats, added.outcomes, strict=True):
                if isinstance(outcome, InputError):
                    problems.append(explain(outcome))
                elif outcome is not None:
                    comparison.put(beat, outcome)
                    earlier = (
                        path for path in self._session.truth_files if path not in added.by_name
                    )
                    self._session.truth_files = (*earlier, *added.by_name)
            comparison.commit()
            self._report_first(problems)

        work = partial(tasks.add_truth, [beat.case for beat in beats], paths)
        self._commands.start("Reading the truth", Lane.LONG, work, done, CancelScope.OPEN_CASE)

    def open_as_case(self, beat: ComparedBeat) -> None:
        """Opens a beat as the case. The case that was open stays in the comparison."""
        if (own := self._comparison.own) is not None and beat in self._comparison.beats:
            own.stays = True
            self._commands.open_prepared(
                beat.as_open_case(),
                other_recordings=self._session.other_recordings,
                source=beat.source,
                unsaved=bool(beat.case.reconstructions),
            )

    def export_table(self, rows: Sequence[Row], path: Path) -> None:
        def done(_: None) -> None:
            self._comparison.is_exported = True
            self._session.show_success(f"Exported {path}.")

        work = partial(tasks.export_table, [record(row) for row in rows], path)
        self._commands.start(f"Exporting {path.name}", Lane.INTERACTIVE, work, done)

    def _report_first(self, problems: list[str]) -> None:
        """Reports the first problem in full, and counts the rest, which mostly share its cause."""
        if problems:
            more = f" {len(problems) - 1} more failed too." if len(problems) > 1 else ""
            self._session.show_error(problems[0] + more)
