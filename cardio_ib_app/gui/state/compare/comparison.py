"""What is being compared. The page's widgets observe it."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from psygnal import Signal

from cardio_ib_app.analysis.summary import Summary
from cardio_ib_app.case.case import Case, CaseBeat
from cardio_ib_app.case.view import TRUTH
from cardio_ib_app.gui.state.requests import EcgFile
from cardio_ib_app.gui.state.session import Session
from cardio_ib_app.gui.state.tasks import OpenCase
from cardio_ib_app.inverse.methods import METHODS
from cardio_ib_app.render.display import Display, result_label, result_name
from cardio_ib_app.render.maps.comparison_truth import measured_summary, truth_label

_ORDER = (TRUTH, *METHODS)


@dataclass(eq=False)
class ComparedBeat:
    opened: OpenCase
    source: EcgFile | None
    stays: bool = True
    """Whether it stays when another case is opened. One that was only the open case goes."""
    name: str = ""
    _measured: tuple[object, Summary | None] = field(default=(None, None), repr=False)

    @property
    def case(self) -> Case:
        return self.opened.case

    @property
    def displays(self) -> dict[str, Display]:
        """The displays by method, in an order that a new λ does not change."""
        named = {
            result_name(display.result): display
            for display in self.opened.displays
            if display.result is not None
        }
        return {name: named[name] for name in (*_ORDER, *named) if name in named}

    @property
    def methods(self) -> list[str]:
        """The names of its rows, with `TRUTH` first if any was simulated or measured."""
        truth = [] if self.case.measured is None else [TRUTH]
        return list(dict.fromkeys([*truth, *self.displays]))

    @property
    def measured_summary(self) -> Summary | None:
        if self._measured[0] is not self.case.measured:
            self._measured = self.case.measured, measured_summary(self.case)
        return self._measured[1]

    def as_open_case(self) -> OpenCase:
        displays = tuple(replace(display, case=self.case) for display in self.opened.displays)
        return replace(self.opened, displays=displays, view=None)

    def lacks(self, method: str) -> bool:
        results = self.case.reconstructions
        return not any(entry.method == method and not entry.provisional for entry in results)


@dataclass(frozen=True)
class Entry:
    """One result of one beat, or its truth."""

    beat: ComparedBeat
    method: str

    @property
    def is_truth(self) -> bool:
        return self.method == TRUTH

    @property
    def display(self) -> Display:
        """Its display. A measured truth has none of its own, and borrows another of the beat's."""
        return self.beat.displays.get(self.method) or self.beat.opened.displays[0]

    @property
    def summary(self) -> Summary | None:
        return (self.beat.measured_summary if self.is_truth else None) or self.display.summary

    def label(self, map_name: str = "activation") -> str:
        """Returns the method's label, or says whether this map's truth is measured or simulated."""
        result = self.display.result
        if self.is_truth or result is None:
            return truth_label(self.beat.case, map_name)
        return result_label(result)


class Comparison:
    changed = Signal()

    def __init__(self, session: Session) -> None:
        self._session = session
        self._followed: OpenCase | None = None
        self.beats: list[ComparedBeat] = []
        self.own: ComparedBeat | None = None
        """The open case's own beat."""
        self._uncommitted: dict[ComparedBeat, CaseBeat] = {}
        """Each beat that has changed since the last `commit`, as it was before."""
        self.is_exported = True
        session.details_changed.connect(self._follow)
        self._follow()

    @property
    def entries(self) -> list[Entry]:
        return [Entry(beat, method) for beat in self.beats for method in beat.methods]

    def missing(self, methods: list[str]) -> list[Entry]:
        return [Entry(beat, name) for name in methods for beat in self.beats if beat.lacks(name)]

    def has_file(self, path: Path) -> bool:
        return any(beat.source and beat.source.path == path for beat in self.beats)

    def has_shape(self, case: Case, group: int) -> bool:
        return any(
            beat.case.recording is case.recording and beat.case.beat.group == group
            for beat in self.beats
        )

    def add(self, beat: ComparedBeat) -> None:
        if self.own is not None and beat.case.anatomy is self.own.case.anatomy:
            self.beats.append(beat)
            self._name_beats_and_emit()

    def remove(self, beat: ComparedBeat) -> None:
        if beat is not self.own:
            self.beats.remove(beat)
            self._name_beats_and_emit()

    def put(self, beat: ComparedBeat, opened: OpenCase) -> None:
        """Replaces a beat's case. The open case learns of it at the next `commit`."""
        if beat in self.beats and opened.case.beat is beat.case.beat:
            self._uncommitted.setdefault(beat, beat.case.entry)
            beat.opened = opened
            self.is_exported &= beat is self.own
            self._name_beats_and_emit()

    def put_result(self, beat: ComparedBeat, display: Display) -> None:
        """Adds a result to the beat as it is now, which may have gained others meanwhile."""
        found, before = display.case.reconstructions[-1], beat.opened
        if display.case.beat is not before.case.beat:
            return
        case = before.case.with_reconstruction(found)
        others = (other for name, other in beat.displays.items() if name != found.method)
        # The other displays stay as they are, with their derived maps, while λ moves.
        displays = (display, *others)
        untrained = before.untrained
        if self._session.model is None:
            untrained -= {found.method}
        self.put(beat, replace(before, case=case, displays=displays, untrained=untrained))

    def commit(self) -> None:
        if self.own is not None and self.own.case is not self._session.case:
            self._followed = self.own.as_open_case()
            self._session.add_result(self._followed)
        # The open case may hold other compared beats too.
        while self._uncommitted:
            beat, before = self._uncommitted.popitem()
            if beat is not self.own:
                self._commit_changes(before, beat.case.entry)

    def _commit_changes(self, before: CaseBeat, after: CaseBeat) -> None:
        """Passes on only what is new, as the open case's beat may have gained results meanwhile."""
        if (case := self._session.case) is None or (index := case.index_of(after.beat)) is None:
            return
        case = case.select(index)
        for found in after.reconstructions:
            if found not in before.reconstructions:
                case = case.with_reconstruction(found)
        if (after.truth, after.measured) != (before.truth, before.measured):
            case = case.replace_selected(truth=after.truth, measured=after.measured)
        self._session.update_other_beat(case.entry)

    def _follow(self) -> None:
        opened, own = self._session.opened, self.own
        if opened is self._followed:
            return
        self._followed = opened
        if opened is None or own is None or opened.case.anatomy is not own.case.anatomy:
            self.beats, self.own = [], None
        if opened is not None:
            self.own = self._place(opened)
        self._name_beats_and_emit()

    def _place(self, opened: OpenCase) -> ComparedBeat:
        own = next((other for other in self.beats if other.case.beat is opened.case.beat), None)
        own = own or ComparedBeat(opened, self._session.source, stays=False)
        own.opened = opened

        def is_empty_duplicate(beat: ComparedBeat) -> bool:
            same_file = beat.source is not None and beat.source == own.source
            same_shape = beat.case.beat.group == own.case.beat.group
            return same_file and same_shape and not beat.case.reconstructions

        kept = [
            other
            for other in self.beats
            if other is own or (other.stays and not is_empty_duplicate(other))
        ]
        self.beats = kept if own in kept else [own, *kept]
        return own

    def _name_beats_and_emit(self) -> None:
        taken: set[str] = set()
        for beat in self.beats:
            recording, group = beat.case.recording, beat.case.beat.group
            name = Path(recording.name).stem
            if group > 1 or sum(other.case.recording is recording for other in self.beats) > 1:
                name = f"{name}, shape {group}"
            beat.name, copy = name, 1
            while beat.name in taken:
                copy += 1
                beat.name = f"{name} ({copy})"
            taken.add(beat.name)
        self.changed.emit()
