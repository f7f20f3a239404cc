"""Setting patient, eye and visit from the file names or a list, with a preview."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QComboBox, QFileDialog, QLineEdit, QWidget

from fundus_viewer.errors import FundusError
from fundus_viewer.gui.link import Link
from fundus_viewer.gui.widgets import STRETCH, Dialog, Table, button, label, row
from fundus_viewer.study.identities import Identity, from_list, from_pattern
from fundus_viewer.study.rows import Row
from fundus_viewer.workflows.manage import set_identities

PREVIEWED = 500
_DATE_ORDERS = {"Dates as they show": None, "Day first": True, "Month first": False}
_HOW = (
    "Write the names with {patient}, {eye} and {visit}; * matches anything. A list needs the column file, "
    "and patient, eye or visit."
)


class PatientsDialog(Dialog):
    def __init__(self, parent: QWidget, link: Link) -> None:
        super().__init__(parent, "Patients, eyes and visits", 860, 520)
        self._link, self._rows = link, list(link.session.listing.rows.values())
        self._list: Path | None = None
        self._found: dict[str, Identity] = {}
        self._asked = 0
        self.pattern = QLineEdit(placeholderText="{patient}_{eye}_{visit}")
        self.pattern.textEdited.connect(lambda: self.read(None))
        self._dates = QComboBox()
        self._dates.addItems(list(_DATE_ORDERS))
        self._dates.activated.connect(lambda: self.read(self._list))
        self.table, self.message = Table(), label(wrap=True)
        self.apply = button("Apply", self._apply, "primary")
        self.lay_out(
            row(label("File names"), self.pattern, button("Or a CSV list…", self._choose), self._dates),
            label(_HOW, "muted", wrap=True),
            self.table,
            self.message,
            row(STRETCH, self.apply, button("Cancel", self.reject)),
        )
        self._show(0, ({}, ""))

    def read(self, patient_list: Path | None) -> None:
        self._list, self._asked = patient_list, self._asked + 1
        self.apply.setEnabled(False)
        work = partial(_read, self._rows, self.pattern.text(), patient_list, _DATE_ORDERS[self._dates.currentText()])
        self._link.background.run(work, partial(self._show, self._asked), self)

    def _choose(self) -> None:
        if path := QFileDialog.getOpenFileName(
            self, "A list of patients", str(self._link.study.folder), "Lists (*.csv *.tsv *.txt)"
        )[0]:
            self.read(Path(path))

    def _show(self, asked: int, result: tuple[dict[str, Identity], str]) -> None:
        if asked != self._asked:
            return
        self._found, message = result
        cells = []
        for each in self._rows[:PREVIEWED]:
            patient, eye, visit = self._found.get(each.id, Identity())
            seen = each.entry.pixel_eye if each.model else None
            cells.append(
                (
                    each.file,
                    patient,
                    eye or "",
                    visit,
                    f"the photo looks like {seen}" if eye and seen and eye != seen else "",
                )
            )
        self.table.fill([("file", "patient", "eye", "visit", ""), *cells])
        self.message.setText(message)
        self.apply.setEnabled(bool(self._found))

    def _apply(self) -> None:
        link = self._link
        link.change_study(
            partial(
                set_identities, link.study, self._rows, self._found, "list" if self._list else "file name", link.grader
            )
        )
        self.accept()


def _read(
    rows: list[Row], pattern: str, patient_list: Path | None, day_first: bool | None
) -> tuple[dict[str, Identity], str]:
    try:
        found, problems = (
            from_list(rows, patient_list, day_first) if patient_list else (from_pattern(rows, pattern, day_first), [])
        )
    except FundusError as error:
        return {}, str(error)
    unmatched = f" {len(problems)} lines do not, such as {problems[0]}." if problems else ""
    return found, f"{len(found):,} of {len(rows):,} eyes match.{unmatched}"
