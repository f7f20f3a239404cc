"""Setting patient, eye and visit from the file names or a list, with a preview."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QComboBox, QFileDialog, QLineEdit, QWidget

from fundus_viewer.errors import FundusError
from fundus_viewer.gui.background.controller import StudyController
from fundus_viewer.gui.widgets.basics import STRETCH, Dialog, button, hbox, label, named
from fundus_viewer.gui.widgets.table import Table
from fundus_viewer.photos.spreadsheets import UnknownEncoding
from fundus_viewer.study.identities import Identities, Identity, from_list, from_pattern
from fundus_viewer.study.rows import Row
from fundus_viewer.study.visit_dates import DateOrder
from fundus_viewer.wording import joined
from fundus_viewer.workflows.manage import set_identities

PREVIEWED = 500
_DATE_ORDERS: dict[str, DateOrder | None] = {
    "Dates as they show": None,
    "Day first": "day",
    "Month first": "month",
    "Year first": "year",
}
_ENCODINGS = {
    "Western European": "cp1252",
    "Central European": "cp1250",
    "Cyrillic": "cp1251",
    "Greek": "cp1253",
    "Turkish": "cp1254",
    "Hebrew": "cp1255",
    "Arabic": "cp1256",
    "Baltic": "cp1257",
    "Thai": "cp874",
    "Japanese": "cp932",
    "Simplified Chinese": "gb18030",
    "Traditional Chinese": "cp950",
    "Korean": "cp949",
}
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
        self.pattern = named(QLineEdit(placeholderText="{patient}_{eye}_{visit}"), "Pattern of the file names")
        self.pattern.textEdited.connect(lambda: self.read(None))
        self._dates = named(QComboBox(), "Order of the dates")
        self._dates.addItems(list(_DATE_ORDERS))
        self._dates.activated.connect(lambda: self.read(self._list))
        self.encoding = named(QComboBox(placeholderText="The list's encoding"), "The list's encoding")
        self.encoding.addItems(list(_ENCODINGS))
        self.encoding.activated.connect(lambda: self.read(self._list))
        self.encoding.hide()
        self.table, self.message = Table("Photos"), label(wrap=True)
        self.apply = button("Apply", self._apply, "primary")
        self.lay_out(
            hbox(label("File names"), self.pattern, button("Or a list…", self._choose), self.encoding, self._dates),
            label(_HOW, "muted", wrap=True),
            self.table,
            self.message,
            hbox(STRETCH, self.apply, button("Cancel", self.reject)),
        )
        self._show(0, _NOTHING)

    def read(self, patient_list: Path | None) -> None:
        self._list, self._asked = patient_list, self._asked + 1
        self.apply.setEnabled(False)
        folder, order = self._controller.folder.path, _DATE_ORDERS[self._dates.currentText()]
        encoding = _ENCODINGS.get(self.encoding.currentText(), "")
        work = partial(_read, self._rows, folder, self.pattern.text(), patient_list, order, encoding)
        self._controller.worker.run(work, partial(self._show, self._asked), self)

    def _choose(self) -> None:
        folder = str(self._controller.folder.path)
        path, _ = QFileDialog.getOpenFileName(self, "A list of patients", folder, "Lists (*.csv *.tsv *.txt *.xlsx)")
        if path:
            self.encoding.setCurrentIndex(-1)
            self.read(Path(path))

    def _show(self, asked: int, result: Identities | FundusError) -> None:
        if asked != self._asked:  # the user has typed on
            return
        self._found = _NOTHING if isinstance(result, FundusError) else result
        self.encoding.setVisible(isinstance(result, UnknownEncoding) or self.encoding.currentIndex() >= 0)
        cells = [_cells(row, self._found.by_entry.get(row.id, Identity())) for row in self._rows[:PREVIEWED]]
        self.table.fill([("file", "patient", "eye", "visit", ""), *cells])
        self.message.setText(str(result) if isinstance(result, FundusError) else _message(result, len(self._rows)))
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
    rows: list[Row], folder: Path, pattern: str, patient_list: Path | None, order: DateOrder | None, encoding: str
) -> Identities | FundusError:
    try:
        if patient_list:
            return from_list(rows, folder, patient_list, order, encoding)
        return from_pattern(rows, pattern, order)
    except FundusError as error:
        return error


def _message(found: Identities, eyes: int) -> str:
    if found is _NOTHING:
        return ""
    unmatched = f"{len(found.problems)} lines do not, such as {found.problems[0]}." if found.problems else ""
    return joined(" ", f"{len(found.by_entry):,} of {eyes:,} eyes match.", unmatched, found.unused)
