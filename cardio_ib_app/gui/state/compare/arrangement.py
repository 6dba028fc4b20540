"""Which of the results are drawn, as which map, and against what."""

from psygnal import Signal

from cardio_ib_app.case.view import TRUTH
from cardio_ib_app.gui.state.compare.comparison import ComparedBeat, Comparison, Entry
from cardio_ib_app.gui.state.compare.drawing import ColumnRequest, DrawRequest
from cardio_ib_app.render.maps.comparison_truth import truth_maps

MOST_COLUMNS = 4
MODES = {"methods": "Methods", "beats": "Beats", "ticked": "Ticked rows"}
NOTHING = "nothing"


class Arrangement:
    changed = Signal()

    def __init__(self, comparison: Comparison) -> None:
        self._comparison = comparison
        self.map = "activation"
        self._shows_truth = True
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
        if self.beat is None or not (methods := self.beat.methods):
            return None
        first = next((name for name in methods if name != TRUTH), TRUTH)
        return Entry(self.beat, self._method if self._method in methods else first)

    @property
    def mode(self) -> str:
        """What is side by side: by default the methods, unless only the beats differ."""
        results = self.results
        has_one_method = len({entry.method for entry in results}) == 1
        return self._mode or ("beats" if has_one_method and len(results) > 1 else "methods")

    @property
    def drawn(self) -> list[Entry]:
        """The results and the truths that have a column."""
        every, selected, mode = self._comparison.entries, self.selected, self.mode
        if mode == "ticked":
            return [entry for entry in every if entry in self._ticked]
        if mode == "methods":
            entries = [entry for entry in self.results if entry.beat is self.beat]
        else:
            own = [entry.method for entry in self.results if entry == selected]
            candidates = [self._method, *own, *(entry.method for entry in self.results)]
            present = {entry.method for entry in every}
            method = next((name for name in candidates if name in present), None)
            entries = [entry for entry in every if entry.method == method]
        truths = self._truths_of(entries)
        is_added = self._shows_truth and len(self._beats_of(entries)) == 1
        truths = [truth for truth in truths if is_added and truth not in entries]
        room = MOST_COLUMNS - len(truths)
        # They turn a page at a time, so that a click on a row that is drawn changes nothing.
        first = entries.index(selected) // room * room if selected in entries else 0
        return truths + entries[min(first, max(len(entries) - room, 0)) :][:room]

    @property
    def truths(self) -> list[Entry]:
        """The truths of the beats that are drawn, where they have this map."""
        return self._truths_of(self.drawn)

    @property
    def references(self) -> list[Entry | str]:
        """What can be subtracted, the default first. `TRUTH` stands for each beat's own."""
        drawn = self.drawn
        is_one_beat = len(self._beats_of(drawn)) == 1
        scored = {entry.beat for entry in drawn if not entry.is_truth}
        own_truth = [TRUTH] if any(truth.beat in scored for truth in self.truths) else []
        columns = [entry for entry in drawn if not (entry.is_truth and is_one_beat)]
        return [*own_truth, *(columns if len(drawn) > 1 else ()), NOTHING]

    @property
    def against(self) -> Entry | str:
        """The reference that was asked for, or the nearest to it that there is."""
        wanted, references = self._against, self.references
        if wanted in references:
            return wanted
        columns = [entry for entry in references if isinstance(entry, Entry)]
        if not isinstance(wanted, Entry) or not columns:
            return references[0]
        return max(
            columns, key=lambda entry: (entry.method == wanted.method) + (entry.beat is wanted.beat)
        )

    def name(self, entry: Entry) -> str:
        """Returns the method's name, with the beat's if there are several beats."""
        label = entry.label(self.map)
        return f"{label} · {entry.beat.name}" if len(self._comparison.beats) > 1 else label

    def draw_request(self) -> DrawRequest | None:
        """Returns what to draw. The titles give only what differs between the columns."""
        if not (drawn := self.drawn):
            return None
        labels, beats = [entry.label(self.map) for entry in drawn], [entry.beat for entry in drawn]
        if len(set(beats)) == 1:
            names, shared = labels, beats[0].name if len(self._comparison.beats) > 1 else ""
        elif len(set(labels)) == 1:
            names, shared = [beat.name for beat in beats], labels[0]
        else:
            names, shared = [self.name(entry) for entry in drawn], ""
        wanted = [
            ColumnRequest(name, None if entry.is_truth else entry.display, entry.beat.opened)
            for name, entry in zip(names, drawn, strict=True)
        ]
        against = self.against
        reference = wanted[drawn.index(against)] if isinstance(against, Entry) else None
        return DrawRequest(wanted, self.map, against != NOTHING, reference, shared)

    def choose(self, *, map_name: str = "", mode: str = "", against: Entry | str = "") -> None:
        if mode == "ticked":
            self._ticked = self.drawn
        self.map, self._mode = map_name or self.map, mode or self._mode
        self._against = against or self._against
        self.changed.emit()

    def show_truth(self, shows: bool) -> None:
        """Adds or removes the column of the one beat's truth."""
        self._shows_truth = shows
        if self.mode == "ticked" and (truths := self.truths):
            self.tick(truths[0], shows)
        else:
            self.changed.emit()

    def select(self, beat: ComparedBeat, method: str | None = None) -> None:
        self._beat, self._method = beat, method or self._method
        self.changed.emit()

    def tick(self, entry: Entry, is_ticked: bool) -> None:
        """Ticks or unticks a row. One tick too many replaces the oldest."""
        drawn = self._ticked if self.mode == "ticked" else self.drawn
        ticked = [other for other in drawn if other != entry] + [entry] * is_ticked
        self._ticked = ticked[-MOST_COLUMNS:]
        self._mode = "ticked"
        self.changed.emit()

    @property
    def results(self) -> list[Entry]:
        return [entry for entry in self._comparison.entries if not entry.is_truth]

    def _truths_of(self, entries: list[Entry]) -> list[Entry]:
        beats = self._beats_of(entries)
        return [Entry(beat, TRUTH) for beat in beats if self.map in truth_maps(beat.case)]

    def _beats_of(self, entries: list[Entry]) -> list[ComparedBeat]:
        """Returns the entries' beats, or else the selected beat, which may still have a truth."""
        beats = list(dict.fromkeys(entry.beat for entry in entries))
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
