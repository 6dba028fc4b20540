"""The bar above the maps: which map, of what, against what."""

from PySide6.QtGui import QStandardItemModel
from PySide6.QtWidgets import QCheckBox, QComboBox, QFrame

from cardio_ib_app.case.view import MAPS, TRUTH
from cardio_ib_app.gui.state.compare.arrangement import MODES, NOTHING, Arrangement
from cardio_ib_app.gui.state.compare.comparison import Entry
from cardio_ib_app.gui.widgets.basic import choices, label, select, set_tip
from cardio_ib_app.gui.widgets.layouts import Gap, Grow, hbox
from cardio_ib_app.gui.widgets.legends import KeyStrip

_REFERENCES = {TRUTH: "The truth", NOTHING: "Nothing"}


class ViewBar(QFrame):
    def __init__(self, arrangement: Arrangement) -> None:
        super().__init__()
        self._arrangement = arrangement
        self._references: list[Entry | str] = []
        self.map = choices({text: name for name, text in MAPS.items()})
        self.mode = choices({text: mode for mode, text in MODES.items()})
        self.against, self.truth = QComboBox(), QCheckBox("Truth")
        self.against.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.against.setMaximumWidth(290)
        self.keys = KeyStrip()
        set_tip(self.map, "Drawn for each result, on one scale.")
        set_tip(
            self.mode,
            "The methods on the selected beat; the selected method on each beat; or the rows that "
            "you tick in the table. Up to four are drawn.",
        )
        set_tip(self.against, "What is subtracted from each result in the lower row.")
        set_tip(self.truth, "The truth as a column. For several beats, tick it in the table.")
        row = hbox(
            *(label("Map", "muted"), self.map, Gap(10)),
            *(label("Side by side", "muted"), self.mode, self.truth, Gap(10)),
            *(label("Differences from", "muted"), self.against, Gap(10)),
            Grow(self.keys),
            spacing_px=6,
            margins_px=(10, 5, 10, 5),
        )
        self.setLayout(row)

        self.map.activated.connect(lambda: arrangement.choose(map_name=self.map.currentData()))
        self.mode.activated.connect(lambda: arrangement.choose(mode=self.mode.currentData()))
        self.against.activated.connect(lambda at: arrangement.choose(against=self._references[at]))
        self.truth.clicked.connect(lambda: arrangement.show_truth(self.truth.isChecked()))

    def offer(self, names: set[str]) -> None:
        model = self.map.model()
        assert isinstance(model, QStandardItemModel)
        for row, name in enumerate(MAPS):
            model.item(row).setEnabled(name in names)

    def refresh(self) -> None:
        arrangement = self._arrangement
        drawn = arrangement.drawn
        select(self.map, arrangement.map)
        select(self.mode, arrangement.mode)
        self.truth.setEnabled(bool(arrangement.truths) and len({entry.beat for entry in drawn}) < 2)
        self.truth.setChecked(any(entry.is_truth for entry in drawn))

        self._references = references = arrangement.references
        texts = [
            arrangement.name(each) if isinstance(each, Entry) else _REFERENCES[each]
            for each in references
        ]
        if texts != [self.against.itemText(row) for row in range(self.against.count())]:
            self.against.clear()
            self.against.addItems(texts)
        self.against.setCurrentIndex(self._references.index(arrangement.against))
        self.against.setEnabled(len(references) > 1)

    def hint(self) -> str:
        drawn, results = self._arrangement.drawn, self._arrangement.results
        selected = self._arrangement.selected
        if selected and selected.summary and (withheld := selected.summary.withheld):
            return withheld.reason
        if len(results) < 2:
            return "To compare, run another method or add a beat."
        if len({entry.beat for entry in drawn}) > 1:
            return "The beats are aligned at QRS onset."
        return "Click a row of the table to see it." if set(results) - set(drawn) else ""
