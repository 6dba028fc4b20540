"""The bar above the maps: which map, of what, against what."""

from PySide6.QtGui import QStandardItemModel
from PySide6.QtWidgets import QCheckBox, QComboBox, QFrame, QHBoxLayout

from cardio_ib_app.case.view import MAPS, TRUTH
from cardio_ib_app.gui.compare.arrangement import MODES, NOTHING, Arrangement
from cardio_ib_app.gui.compare.state import Comparison, Entry
from cardio_ib_app.gui.dialogs import choices
from cardio_ib_app.gui.legends import KeyStrip
from cardio_ib_app.gui.widgets import label, set_tip
from cardio_ib_app.render.composition import Panel


class ViewBar(QFrame):
    def __init__(self, comparison: Comparison, arrangement: Arrangement) -> None:
        super().__init__()
        self._comparison, self._arrangement = comparison, arrangement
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
        row = QHBoxLayout(self)
        row.setContentsMargins(10, 5, 10, 5)
        row.setSpacing(6)
        for text, parts in (
            ("Map", [self.map]),
            ("Side by side", [self.mode, self.truth]),
            ("Differences from", [self.against]),
        ):
            for part in (label(text, "muted"), *parts):
                row.addWidget(part)
            row.addSpacing(10)
        row.addWidget(self.keys, stretch=1)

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
        it = self._arrangement
        drawn, has_truth = it.drawn, it.has_truth
        self.map.setCurrentIndex(self.map.findData(it.map))
        self.mode.setCurrentIndex(self.mode.findData(it.mode))
        can_show = has_truth and len({entry.beat for entry in drawn}) < 2
        self.truth.setEnabled(can_show)
        self.truth.setChecked(can_show and it.shows_truth)
        set_tip(self.truth, "The truth as a column, where there is one beat and it has this map.")

        references: dict[Entry | str, str] = {TRUTH: "The truth"} if has_truth else {}
        references |= {entry: it.name(entry) for entry in drawn if len(drawn) > 1}
        references[NOTHING] = "Nothing"
        self._references, texts = list(references), list(references.values())
        if texts != [self.against.itemText(row) for row in range(self.against.count())]:
            self.against.clear()
            self.against.addItems(texts)
        self.against.setCurrentIndex(self._references.index(it.against))
        self.against.setEnabled(len(references) > 1)

    def show_marks(self, panels: list[Panel]) -> None:
        """Once for all the panes, which are too narrow to explain their marks themselves."""
        keys = (key for it in panels for key, _ in (*it.map.places, *it.map.outlines))
        self.keys.keys = [key for key in dict.fromkeys(keys) if key.symbol != "name"]
        self.keys.update()

    def hint(self) -> str:
        drawn = self._arrangement.drawn
        results = [entry for entry in self._comparison.entries if entry.method != TRUTH]
        if len(results) < 2:
            return "To compare, run another method or add a beat."
        if len({entry.beat for entry in drawn}) > 1:
            return "The beats are aligned at QRS onset."
        return "Click a row of the table to see it." if len(drawn) < len(results) else ""
