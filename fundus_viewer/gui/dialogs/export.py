"""Choosing what to export, and where."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QCheckBox, QFileDialog, QLineEdit, QMessageBox, QWidget

from fundus_viewer.gui.background.controller import StudyController
from fundus_viewer.gui.dialogs.waiting import wait_for
from fundus_viewer.gui.widgets.basics import STRETCH, Dialog, button, hbox, label, named, tell
from fundus_viewer.workflows.export import export_and_count
from fundus_viewer.workflows.export_targets import Targets

# By the field of `Targets`: the label, and the name in the folder.
_FORMATS = {
    "csv": ("Report, a row for each eye", "report.csv"),
    "xlsx": ("The same report for Excel", "report.xlsx"),
    "masks": ("Masks: the outlines as pictures, for other programs", "masks"),
    "overlays": ("Overlay pictures", "overlays"),
    "reports": ("A PDF for each patient, or each photo until Study ▸ Patients is set", "patients"),
    "summary": ("Study summary", "summary.pdf"),
    "gradings": ("Report, a row for each grading", "gradings.csv"),
    "audit": ("Audit trail", "audit.csv"),
    "dictionary": ("Data dictionary", "dictionary.csv"),
    "coco": ("Outlines as points, for other programs (COCO JSON)", "outlines.json"),
    "dicom": ("DICOM segmentations and reports, for DICOM photos", "dicom"),
}


class ExportDialog(Dialog):
    def __init__(self, parent: QWidget, controller: StudyController) -> None:
        super().__init__(parent, "Export", 560, 420)
        self._controller, self._parent = controller, parent
        self.boxes = {name: QCheckBox(text) for name, (text, _) in _FORMATS.items()}
        for name in ("csv", "masks"):
            self.boxes[name].setChecked(True)
        self.pseudonyms = QCheckBox("For sharing: pseudonyms, no notes or dates, and only the disc in pictures")
        self.pseudonyms.toggled.connect(self._share)
        self.folder = named(QLineEdit(self._usual_folder(shared=False)), "Export to")
        self._key_note = label(role="muted", wrap=True)
        self.lay_out(
            hbox(label("To"), self.folder, button("Choose…", self._choose)),
            *self.boxes.values(),
            STRETCH,
            self.pseudonyms,
            self._key_note,
            hbox(STRETCH, button("Export", self._export, "primary"), button("Cancel", self.reject)),
        )

    @property
    def _key(self) -> Path:
        return self._controller.folder.own.path.with_name("pseudonym-key.csv")

    def _share(self, shared: bool) -> None:
        self.boxes["dicom"].setEnabled(not shared)
        self._key_note.setText(f"The key stays with the study, as {self._key.name}. Do not share it." if shared else "")
        # Earlier exports with real names must not lie among the shared ones.
        if self.folder.text() == self._usual_folder(shared=not shared):
            self.folder.setText(self._usual_folder(shared))

    def _usual_folder(self, shared: bool) -> str:
        return str(self._controller.folder.own.path.parent / ("export-for-sharing" if shared else "export"))

    def _choose(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, "Export to", str(self._controller.folder.path)):
            self.folder.setText(folder)

    def _export(self) -> None:
        folder = self._controller.folder.path / Path(self.folder.text().strip()).expanduser()
        ticked = [name for name, box in self.boxes.items() if box.isChecked() and box.isEnabled()]
        chosen = {name: folder / file_name for name, (_, file_name) in _FORMATS.items() if name in ticked}
        if chosen:
            targets = Targets(**chosen, key=self._key if self.pseudonyms.isChecked() else None)
            job = self._controller.start_job(
                export_and_count, self._controller.folder, targets, self._controller.masked_as
            )
            self.accept()
            wait_for(self._parent, "Exporting", job, partial(_report, self._parent, folder))


def _report(parent: QWidget, folder: Path, result: tuple[int, list[str]]) -> None:
    eyes, problems = result
    left_out = f"\n{len(problems)} were left out of a format; see the details." if problems else ""
    box = tell(parent, "Export", f"Exported {eyes:,} eyes to {folder}.{left_out}", "\n".join(problems[:1000]))
    show = box.addButton("Show the folder", QMessageBox.ButtonRole.ActionRole)
    show.clicked.connect(lambda: QDesktopServices.openUrl(QUrl.fromLocalFile(str(folder))))
