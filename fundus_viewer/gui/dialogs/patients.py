"""Setting patient, eye and visit from the file names or a list, with a preview."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QComboBox, QFileDialog, QLineEdit, QWidget

from fundus_viewer.errors import FundusError
from fundus_viewer.gui.background.controller import StudyController
from fundus_viewer.gui.widgets.basics import STRETCH, Dialog, button, hbox, label
from fundus_viewer.gui.widgets.table import Table
from fundus_viewer.study.identities import Identities, Identity, from_list, from_pattern
from fundus_viewer.study.rows import Row
from fundus_viewer.workflows.manage import set_identities

PREVIEWED = 500
_DATE_ORDERS = {"Dates as they show": None, "Day first": True, "Month first": False}
_NOTHING = Identities({}, source="")
_HOW = (
    "Write the names with {patient}, {eye} and {visit}; * matches anything. A list needs the column file, "
    "and patient, eye or visit."
)


class PatientsDialog(Dialog):
    def __init__(self, parent: QWidget, controller: StudyController) -> None:
        super().__init__(parent, "Patients, eyes and visits", 860, 520)
        self._controller, self._rows = controller, list(controller.session.listing.rows.values())
        self._list: Path | None = None
        self._found = _NOTHING
        self._asked = 0
        self.pattern = QLineEdit(placeholderText="{patient}_{eye}_{visit}")
        self.pattern.textEdited.connect(lambda: self.read(None))
        self._dates = QComboBox()
        self._dates.addItems(list(_DATE_ORDERS))
        self._dates.activated.connect(lambda: self.read(self._list))
        self.table, self.message = Table(), label(wrap=True)
        self.apply = button("Apply", self._apply, "primary")
        self.lay_out(
            hbox(label("File names"), self.pattern, button("Or a CSV list…", self._choose), self._dates),
            label(_HOW, "muted", wrap=True),
            self.table,
            self.message,
            hbox(STRETCH, self.apply, button("Cancel", self.reject)),
        )
        self._show(0, (_NOTHING, ""))

    def read(self, patient_list: Path | None) -> None:
        self._list, self._asked = patient_list, self._asked + 1
        self.apply.setEnabled(False)
        folder, day_first = self._controller.folder.path, _DATE_ORDERS[self._dates.currentText()]
        work = partial(_read, self._rows, folder, self.pattern.text(), patient_list, day_first)
        self._controller.worker.run(work, partial(self._show, self._asked), self)

    def _choose(self) -> None:
        folder = str(self._controller.folder.path)
        path, _ = QFileDialog.getOpenFileName(self, "A list of patients", folder, "Lists (*.csv *.tsv *.txt)")
        if path:
            self.read(Path(path))

    def _show(self, asked: int, result: tuple[Identities, str]) -> None:
        if asked != self._asked:  # the user has typed on
            return
        self._found, message = result
        cells = [_cells(row, self._found.by_entry.get(row.id, Identity())) for row in self._rows[:PREVIEWED]]
        self.table.fill([("file", "patient", "eye", "visit", ""), *cells])
        self.message.setText(message)
        self.apply.setEnabled(bool(self._found.by_entry))

    def _apply(self) -> None:
        controller = self._controller
        controller.change_study(partial(set_identities, controller.folder, self._found, controller.grader))
        self.accept()


def _cells(row: Row, identity: Identity) -> tuple[str, ...]:
    seen = row.eye_in_pixels
    warning = f"the photo looks like {seen}" if identity.eye and seen and identity.eye != seen else ""
    return row.file, identity.patient, identity.eye or "", identity.visit, warning


def _read(
    rows: list[Row], folder: Path, pattern: str, patient_list: Path | None, day_first: bool | None
) -> tuple[Identities, str]:
    try:
        found = (
            from_list(rows, folder, patient_list, day_first) if patient_list else from_pattern(rows, pattern, day_first)
        )
    except FundusError as error:
        return _NOTHING, str(error)
    message = f"{len(found.by_entry):,} of {len(rows):,} eyes match."
    if found.problems:
        message += f" {len(found.problems)} lines do not, such as {found.problems[0]}."
    return found, message
