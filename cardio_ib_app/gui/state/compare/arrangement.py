"""Which of the results are drawn, as which map, and against what."""

from psygnal import Signal

from cardio_ib_app.case.view import TRUTH
from cardio_ib_app.gui.state.compare.comparison import ComparedBeat, Comparison, Entry
from cardio_ib_app.gui.state.compare.drawing import ColumnRequest, DrawRequest
from cardio_ib_app.render.display import Display, result_label
from cardio_ib_app.render.maps.comparison_truth import truth_label, truth_maps

MOST_COLUMNS = 4
MODES = {"methods": "Methods", "beats": "Beats", "ticked": "Ticked rows"}
NOTHING = "nothing"


def method_label(entry: Entry) -> str:
    result = entry.display.result
    assert result is not None
    return result_label(result)


class Arrangement:
    changed = Signal()

    def __init__(self, comparison: Comparison) -> None:
        self._comparison = comparison
        self.map = "activation"
        self.shows_truth = True
        self._mode: str | None = None
        self._against: Entry | str = TRUTH
        self._ticked: list[Entry] = []
        self._beat: ComparedBeat | None = None
        self._method: str | None = None
        comparison.changed.connect(self._drop_removed)

    @property
    def beat(self) -> ComparedBeat | None:
        return self._beat or self._comparison.own

    @property
    def selected(self) -> Entry | None:
        if self.beat is None or not (displays := self.beat.displays):
            return None
        methods = [name for name in displays if name != TRUTH] or [TRUTH]
        return Entry(self.beat, self._method if self._method in displays else methods[0])

    @property
    def mode(self) -> str:
        """What is side by side: by default the methods, unless only the beats differ."""
        results = self.results
        has_one_method = len({entry.method for entry in results}) == 1
        return self._mode or ("beats" if has_one_method and len(results) > 1 else "methods")

    @property
    def drawn(self) -> list[Entry]:
        """The reconstructions that have a column."""
        results, selected, mode = self.results, self.selected, self.mode
        if mode == "ticked":
            entries = [entry for entry in results if entry in self._ticked]
        elif mode == "methods":
            entries = [entry for entry in results if entry.beat is self.beat]
        else:
            methods = [entry.method for entry in results]
            candidates = [self._method, selected and selected.method, *methods]
            method = next((name for name in candidates if name in methods), None)
            entries = [entry for entry in results if entry.method == method]
        room = MOST_COLUMNS - (self._truth_column(entries) is not None)
        if mode == "ticked":
            return [entry for entry in entries if entry in self._ticked[-room:]]
        # They turn a page at a time, so that a click on a row that is drawn changes nothing.
        first = entries.index(selected) // room * room if selected in entries else 0
        return entries[min(first, max(len(entries) - room, 0)) :][:room]

    @property
    def has_truth(self) -> bool:
        """Whether any beat that is drawn has a truth for this map."""
        return any(self.map in truth_maps(beat.case) for beat in self._beats_of(self.drawn))

    @property
    def against(self) -> Entry | str:
        """The reference that was asked for, or the nearest to it that there is."""
        wanted, drawn = self._against, self.drawn
        if wanted == NOTHING or (wanted == TRUTH and self.has_truth):
            return wanted
        if len(drawn) < 2:
            return TRUTH if self.has_truth else NOTHING
        if not isinstance(wanted, Entry):
            return drawn[0]
        return max(
            drawn, key=lambda entry: (entry.method == wanted.method) + (entry.beat is wanted.beat)
        )

    def name(self, entry: Entry) -> str:
        """Returns the method's name, with the beat's if there are several beats."""
        label = method_label(entry)
        return f"{label} · {entry.beat.name}" if len(self._comparison.beats) > 1 else label

    def draw_request(self) -> DrawRequest | None:
        """Returns what to draw. The titles give only what differs between the columns."""
        drawn, against = self.drawn, self.against
        columns: list[tuple[str, ComparedBeat, Display | None]]
        columns = [(method_label(entry), entry.beat, entry.display) for entry in drawn]
        if (truth := self._truth_column(drawn)) is not None:
            columns.insert(0, (truth_label(truth.case, self.map), truth, None))
        if not columns:
            return None
        labels, beats, _ = zip(*columns, strict=True)
        if len(set(beats)) == 1:
            names = list(labels)
            shared = beats[0].name if len(self._comparison.beats) > 1 else ""
        elif len(set(labels)) == 1:
            names, shared = [beat.name for beat in beats], labels[0]
        else:
            names, shared = [self.name(entry) for entry in drawn], ""
        wanted = [
            ColumnRequest(name, display, beat.opened)
            for name, (_, beat, display) in zip(names, columns, strict=True)
        ]
        reference = (
            wanted[drawn.index(against) - len(drawn)] if isinstance(against, Entry) else None
        )
        return DrawRequest(wanted, self.map, bool(drawn) and against != NOTHING, reference, shared)

    def choose(self, *, map_name: str = "", mode: str = "", against: Entry | str = "") -> None:
        if mode == "ticked":
            self._ticked = self.drawn
        self.map, self._mode = map_name or self.map, mode or self._mode
        self._against = against or self._against
        self.changed.emit()

    def show_truth(self, shows: bool) -> None:
        self.shows_truth = shows
        self.changed.emit()

    def select(self, beat: ComparedBeat, method: str | None = None) -> None:
        self._beat, self._method = beat, method or self._method
        self.changed.emit()

    def tick(self, entry: Entry, is_ticked: bool) -> None:
        """Ticks or unticks a row. One tick too many replaces the oldest."""
        drawn = self.drawn
        if self.mode == "ticked":
            drawn = [other for other in self._ticked if other in drawn]
        self._ticked = [other for other in drawn if other != entry] + [entry] * is_ticked
        self._mode = "ticked"
        self.changed.emit()

    @property
    def results(self) -> list[Entry]:
        return [entry for entry in self._comparison.entries if entry.method != TRUTH]

    def _truth_column(self, entries: list[Entry]) -> ComparedBeat | None:
        """Returns the beat whose truth gets a column. With several beats, none does."""
        beats = self._beats_of(entries)
        if self.shows_truth and len(beats) == 1 and self.map in truth_maps(beats[0].case):
            return beats[0]
        return None

    def _beats_of(self, entries: list[Entry]) -> list[ComparedBeat]:
        """Returns the entries' beats, or else the selected beat, which may still have a truth."""
        beats = list({entry.beat for entry in entries})
        return beats if beats or self.beat is None else [self.beat]

    def _drop_removed(self) -> None:
        beats, entries = self._comparison.beats, self._comparison.entries
        self._ticked = [entry for entry in self._ticked if entry in entries]
        if self._beat not in beats:
            self._beat = None
        if isinstance(self._against, Entry) and self._against not in entries:
            self._against = TRUTH
        if (self._mode == "ticked" and not self._ticked) or (
            self._mode == "beats" and len(beats) < 2
        ):
            self._mode = None
        self.changed.emit()
