"""The form that describes a study."""

from collections.abc import Collection, Iterable
from typing import Any

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QPushButton

from cardio_ib_app.gui.dialogs.base import SettingsDialog
from cardio_ib_app.gui.pages.training.job_form import JobForm, anatomies, chosen_anatomy
from cardio_ib_app.gui.state.fields import LEAD_SETS, Field, names_in
from cardio_ib_app.gui.state.requests import ReadingOptions
from cardio_ib_app.gui.state.session import Session
from cardio_ib_app.gui.state.training_tasks import ANATOMY
from cardio_ib_app.gui.widgets.editors import Choice
from cardio_ib_app.gui.widgets.file_editors import FolderEditor
from cardio_ib_app.gui.widgets.forms import SettingsForm
from cardio_ib_app.gui.widgets.questions import FileChooser
from cardio_ib_app.signals.lead_names import counted
from cardio_ib_app.studies.runner.catalogue import STUDIES, method_label
from cardio_ib_app.studies.runner.request import StudyRequest

_NAME = Qt.ItemDataRole.UserRole
_METHODS_SHOWN = 6
_GOES_ON = "A study that was stopped goes on from there, if it is run into the same folder."
_SIZES = {"Quick: minutes": True, "Full: up to hours": False}
_LEADS = {"The vest, if there is one": None, **LEAD_SETS}
_SCARS = {"Resting, as in the paper": "resting", "Healed": "healed"}
_FIELDS = {
    "quick": Field(
        "Size", "A quick run shows that the study works, but means little.", choices=_SIZES
    ),
    "anatomy": ANATOMY,
    "leads": Field("Leads", "Those of the simulated ECGs.", choices=_LEADS),
    "scar_kind": Field(
        "Scar", "Tissue that stays at rest, or an infarct with no cells.", choices=_SCARS
    ),
    "methods": Field("Methods", "Each one adds to the time."),
    "seeds": Field(
        "Seeds",
        "Trainings on the first anatomy. A full study has 3 runs.",
        limits=(0, 100),
        absent="Automatic",
    ),
    "data": Field("Data", "The folder of real recordings."),
    "reading": Field("ECG files", "Their rate, unit, lead names and so on."),
    "case_rates": Field(
        "Rates",
        "In Hz, between commas, for cases that state none.",
        absent="As in patient7=1000",
        parse=lambda text: names_in(f"{text},"),
    ),
    "part": Field("Part", "The part of a cohort that is judged.", absent="check"),
    "workers": Field(
        "Workers",
        "Processes on this machine. Fewer need less memory.",
        limits=(0, 1024),
        absent="One a core, if memory allows",
    ),
    "scheduler": Field(
        "Cluster", "The address that `dask scheduler` prints.", absent="None: on this machine"
    ),
    "out": Field("Output", "The folder for the report, the plots and the tables."),
}


class MethodList(QListWidget):
    """An editor for the methods of a study, which are ticked in a list."""

    def __init__(self) -> None:
        super().__init__()
        self.setUniformItemSizes(True)
        self.setSelectionMode(QListWidget.SelectionMode.NoSelection)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.edited = self.itemChanged

    def offer(self, names: Iterable[str]) -> None:
        self.clear()
        for name in names:
            QListWidgetItem(method_label(name), self).setData(_NAME, name)
        # Half a row shows that there are more.
        rows = min(self.count(), _METHODS_SHOWN + 0.5)
        self.ensurePolished()
        self.setFixedHeight(round(rows * max(self.sizeHintForRow(0), 0)) + 4)

    def read(self) -> tuple[str, ...]:
        items, checked = map(self.item, range(self.count())), Qt.CheckState.Checked
        return tuple(item.data(_NAME) for item in items if item.checkState() == checked)

    def write(self, names: Collection[str]) -> None:
        for item in map(self.item, range(self.count())):
            is_ticked = item.data(_NAME) in names
            item.setCheckState(Qt.CheckState.Checked if is_ticked else Qt.CheckState.Unchecked)


class ReadingButton(QPushButton):
    """An editor for the options of `read_recording`, which opens them in a dialog."""

    edited = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.write({})
        self.clicked.connect(self._ask)

    def read(self) -> dict[str, Any]:
        return self._options

    def write(self, options: dict[str, Any]) -> None:
        self._options = options
        given = sum(value is not None for value in options.values())
        self.setText(f"With {counted(given, 'option')}…" if given else "As they state…")
        self.edited.emit()

    def _ask(self) -> None:
        form = SettingsForm(ReadingOptions)
        form.write(ReadingOptions(**self._options))
        introduction = "These apply to every ECG in the folder, and overrule what its file states."
        dialog = SettingsDialog(self.window(), "Reading the ECGs", introduction, "Apply", form)
        dialog.accepted.connect(lambda: self.write(form.values()))
        dialog.open()


class StudyForm(JobForm):
    def __init__(self, session: Session, files: FileChooser) -> None:
        editors = {
            "methods": MethodList(),
            "data": FolderEditor(files, "Choose the folder of real data"),
            "reading": ReadingButton(),
            "out": FolderEditor(files, "Choose the folder to write into"),
        }
        fields = SettingsForm(StudyRequest, _FIELDS, editors=editors, spacing_px=6)
        super().__init__("Run a study", "Run the study", fields)
        self._session, self._home, self._suggested = session, files.folder, ""
        self.study = Choice({study.label: name for name, study in STUDIES.items()})
        self.column.insertWidget(1, self.study)
        fields["quick"].write(True)
        for choice in (self.study, fields["scar_kind"]):
            choice.edited.connect(self._list_methods)
        fields.edited.connect(self._refresh)
        session.details_changed.connect(self._refresh)
        self._list_methods()

    def request(self) -> StudyRequest:
        name, anatomy = self.study.read(), chosen_anatomy(self.fields["anatomy"], self._session)
        return self.fields.read(
            name=name, anatomy=None if STUDIES[name].generates_bodies else anatomy
        )

    def _list_methods(self) -> None:
        study, fields = STUDIES[self.study.read()], self.fields
        scar_kind = fields["scar_kind"].read() if study.any_scar else "resting"
        with QSignalBlocker(fields):
            fields["methods"].offer(study.methods_for(scar_kind))
            fields["methods"].write(study.usual or study.methods)
        self._refresh()

    def _refresh(self, edited: str = "") -> None:
        name, fields = self.study.read(), self.fields
        study, is_real = STUDIES[name], name == "real"
        is_quick = fields["quick"].read()
        self.introduction.setText(study.question)
        usual = "Every template" if name == "pathology" and not is_quick else "The usual: standard"
        fields["anatomy"].offer({usual: None, **anatomies(self._session, own_files=not is_real)})
        fields["data"].text.setPlaceholderText(f"A folder of {study.data}")
        fields.show_fields(anatomy=not study.generates_bodies, case_rates=is_real, part=is_real)
        fields.show_fields(scar_kind=study.any_scar, methods=study.methods)
        fields.show_fields(leads=not study.data, seeds=not study.data)
        fields.show_fields(data=study.data, reading=study.data)
        fields.enable_fields(workers=fields["scheduler"].read() is None)
        if edited != "out" and fields["out"].text.text() == self._suggested:
            self._suggested = str(self._home / f"{name}-{'quick' if is_quick else 'study'}")
            fields["out"].write(self._suggested)
        lack = None
        if study.methods and not fields["methods"].read():
            lack = "Tick at least one method."
        elif study.data and fields["data"].read() is None:
            lack = f"Choose the folder of {study.data} first."
        elif fields["out"].read() is None:
            lack = "Choose the folder to write into."
        self.start.setEnabled(lack is None)
        self.note.setText(lack or _GOES_ON)
