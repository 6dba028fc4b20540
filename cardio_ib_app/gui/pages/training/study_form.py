"""The form that describes a study."""

from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QPushButton, QSpinBox, QWidget

from cardio_ib_app.gui.dialogs.questions import FileChooser
from cardio_ib_app.gui.pages.training.job_form import JobForm, anatomies, chosen_anatomy
from cardio_ib_app.gui.state.session import Session
from cardio_ib_app.gui.widgets.basic import narrow_combo, refill_combo
from cardio_ib_app.gui.widgets.fields import LEAD_SETS, ReadingFields, TextField
from cardio_ib_app.gui.widgets.file_fields import FolderField
from cardio_ib_app.gui.widgets.forms import FoldingForm
from cardio_ib_app.signals.lead_names import counted
from cardio_ib_app.studies.runner.catalogue import STUDIES, method_label
from cardio_ib_app.studies.runner.request import StudyRequest

_NAME = Qt.ItemDataRole.UserRole
_METHODS_SHOWN = 6
_GOES_ON = "A study that was stopped goes on from there, if it is run into the same folder."


class ReadingDialog(FoldingForm):
    def __init__(self, parent: QWidget, options: dict[str, Any]) -> None:
        introduction = "These apply to every ECG in the folder, and overrule what its file states."
        super().__init__(parent, "Reading the ECGs", introduction, "Apply")
        self.reading = ReadingFields()
        self.reading.fill(options)
        self.lay_out(self.reading.rows, {}, width_px=440)


class StudyForm(JobForm):
    def __init__(self, session: Session, files: FileChooser) -> None:
        super().__init__("Run a study", "Run the study")
        self._session = session
        self._home, self._suggested = files.folder, ""
        self._reading: dict[str, Any] = {}
        self.study = narrow_combo({study.label: name for name, study in STUDIES.items()})
        self.column.insertWidget(1, self.study)
        self.quick = narrow_combo({"Quick: minutes": True, "Full: up to hours": False})
        self.anatomy = narrow_combo()
        self.leads = narrow_combo({"The vest, if there is one": None, **LEAD_SETS})
        self.scar = narrow_combo({"Resting, as in the paper": "resting", "Healed": "healed"})
        self.methods = QListWidget()
        self.methods.setUniformItemSizes(True)
        self.methods.setSelectionMode(QListWidget.SelectionMode.NoSelection)
        self.methods.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.seeds = QSpinBox(maximum=100)
        self.seeds.setSpecialValueText("Automatic")
        self.data = FolderField(files, "Choose the folder of real data")
        self.reading = QPushButton()
        self.case_rates = TextField("As in patient7=1000")
        self.workers = QSpinBox(maximum=1024)
        self.workers.setSpecialValueText("One a core, up to 8")
        self.scheduler = TextField("None: on this machine")
        self.out = FolderField(files, "Choose the folder to write into")
        self.add("Size", self.quick, "A quick run shows that the study works, but means little.")
        self.add("Anatomy", self.anatomy, "For meshes of your own, first open a case with them.")
        self.add("Leads", self.leads, "Those of the simulated ECGs.")
        self.add("Scar", self.scar, "Tissue that stays at rest, or an infarct with no cells.")
        self.add("Methods", self.methods, "Each one adds to the time.")
        self.add("Seeds", self.seeds, "Trainings on the first anatomy. A full study has 3 runs.")
        self.add("Data", self.data, "The folder of real recordings.")
        self.add("ECG files", self.reading, "Their rate, unit, lead names and so on.")
        self.add("Rates", self.case_rates, "In Hz, between commas, for cases that state none.")
        self.add("Workers", self.workers, "Processes on this machine. Fewer need less memory.")
        self.add("Cluster", self.scheduler, "The address that `dask scheduler` prints.")
        self.add("Output", self.out, "The folder for the report, the plots and the tables.")

        for choice in (self.study, self.scar):
            choice.currentIndexChanged.connect(self._list_methods)
        self.quick.currentIndexChanged.connect(self._refresh)
        self.methods.itemChanged.connect(self._check)
        for changed in (self.data.changed, self.out.changed, self.scheduler.textChanged):
            changed.connect(self._check)
        self.reading.clicked.connect(self._ask_how_to_read)
        session.details_changed.connect(self._refresh)
        self._list_methods()

    def request(self) -> StudyRequest:
        name, out = self.study.currentData(), self.out.path
        study = STUDIES[name]
        assert out is not None
        rates = filter(None, map(str.strip, self.case_rates.text().split(",")))
        return StudyRequest(
            name,
            out,
            anatomy=chosen_anatomy(self.anatomy, self._session),
            methods=self._ticked(),
            leads=None if study.data else self.leads.currentData(),
            scar_kind=self._scar_kind(),
            seeds=None if study.data else self.seeds.value() or None,
            quick=name != "real" and self.quick.currentData(),
            data=self.data.path if study.data else None,
            reading=self._reading if study.data else {},
            case_rates=tuple(rates) if name == "real" else (),
            scheduler=self.scheduler.typed,
            workers=self.workers.value() or None,
        )

    def _scar_kind(self) -> str:
        return self.scar.currentData() if STUDIES[self.study.currentData()].any_scar else "resting"

    def _ticked(self) -> tuple[str, ...]:
        items = map(self.methods.item, range(self.methods.count()))
        return tuple(it.data(_NAME) for it in items if it.checkState() == Qt.CheckState.Checked)

    def _list_methods(self) -> None:
        study = STUDIES[self.study.currentData()]
        self.methods.clear()
        for name in study.methods_for(self._scar_kind()):
            item = QListWidgetItem(method_label(name))
            item.setData(_NAME, name)
            is_usual = name in (study.usual or study.methods)
            item.setCheckState(Qt.CheckState.Checked if is_usual else Qt.CheckState.Unchecked)
            self.methods.addItem(item)
        # Half a row shows that there are more.
        rows = min(self.methods.count(), _METHODS_SHOWN + 0.5)
        self.methods.ensurePolished()
        self.methods.setFixedHeight(round(rows * max(self.methods.sizeHintForRow(0), 0)) + 4)
        self._refresh()

    def _refresh(self) -> None:
        name = self.study.currentData()
        study, is_real = STUDIES[name], name == "real"
        is_quick = self.quick.currentData() and not is_real
        self.introduction.setText(study.question)
        usual = "Every template" if name == "pathology" and not is_quick else "The usual: standard"
        refill_combo(self.anatomy, {usual: None, **anatomies(self._session, own_files=not is_real)})
        self.data.text.setPlaceholderText(f"A folder of {study.data}")
        given = sum(value is not None for value in self._reading.values())
        self.reading.setText(f"With {counted(given, 'option')}…" if given else "As they state…")
        for field, is_used in {
            self.quick: not is_real,
            self.leads: not study.data,
            self.scar: study.any_scar,
            self.methods: study.methods,
            self.seeds: not study.data,
            self.data: study.data,
            self.reading: study.data,
            self.case_rates: is_real,
        }.items():
            self.rows.setRowVisible(field, bool(is_used))
        if self.out.text.text() == self._suggested:
            self._suggested = str(self._home / f"{name}-{'quick' if is_quick else 'study'}")
            self.out.text.setText(self._suggested)
        self._check()

    def _check(self) -> None:
        study, lack = STUDIES[self.study.currentData()], None
        if study.methods and not self._ticked():
            lack = "Tick at least one method."
        elif study.data and self.data.path is None:
            lack = f"Choose the folder of {study.data} first."
        elif self.out.path is None:
            lack = "Choose the folder to write into."
        self.start.setEnabled(lack is None)
        self.note.setText(lack or _GOES_ON)
        self.workers.setEnabled(self.scheduler.typed is None)

    def _ask_how_to_read(self) -> None:
        def accepted() -> None:
            self._reading = dialog.reading.options()
            self._refresh()

        dialog = ReadingDialog(self, self._reading)
        dialog.accepted.connect(accepted)
        dialog.open()
