"""Choosing what to export, and where."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QCheckBox, QFileDialog, QLineEdit, QMessageBox, QWidget

from fundus_viewer.gui.dialogs.waiting import wait_for
from fundus_viewer.gui.link import Link
from fundus_viewer.gui.widgets import STRETCH, Dialog, button, label, row, tell
from fundus_viewer.workflows.export import Targets, export_and_count

_FORMATS = {
    "csv": ("Report, a row for each eye", "report.csv"),
    "masks": ("Masks", "masks"),
    "overlays": ("Overlay pictures", "overlays"),
    "reports": ("A PDF for each patient", "patients"),
    "summary": ("Study summary", "summary.pdf"),
    "gradings": ("Report, a row for each grading", "gradings.csv"),
    "audit": ("Audit trail", "audit.csv"),
    "dictionary": ("Data dictionary", "dictionary.csv"),
    "coco": ("Outlines as COCO JSON", "outlines.json"),
    "dicom": ("DICOM segmentations and reports, for DICOM photos", "dicom"),
}


class ExportDialog(Dialog):
    def __init__(self, parent: QWidget, link: Link) -> None:
        super().__init__(parent, "Export", 560, 420)
        self._link, self._bench = link, parent
        self.boxes = {name: QCheckBox(text) for name, (text, _) in _FORMATS.items()}
        for name in ("csv", "masks"):
            self.boxes[name].setChecked(True)
        self.pseudonyms = QCheckBox("For sharing: pseudonyms, and no notes, dates or margins")
        self.pseudonyms.toggled.connect(self._share)
        self.folder = QLineEdit(str(link.study.path.parent / "export"))
        self._key_note = label(role="muted", wrap=True)
        self.lay_out(
            row(label("To"), self.folder, button("Choose…", self._choose)),
            *self.boxes.values(),
            STRETCH,
            self.pseudonyms,
            self._key_note,
            row(STRETCH, button("Export", self._export, "primary"), button("Cancel", self.reject)),
        )

    @property
    def _key(self) -> Path:
        return self._link.study.path.with_name("pseudonym-key.csv")

    def _share(self, shared: bool) -> None:
        self.boxes["dicom"].setEnabled(not shared)
        self._key_note.setText(f"The key stays with the study, as {self._key.name}. Do not share it." if shared else "")
        # Earlier exports with real names must not lie among the shared ones.
        usual = [str(self._link.study.path.parent / name) for name in ("export", "export-for-sharing")]
        if self.folder.text() in usual:
            self.folder.setText(usual[shared])

    def _choose(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, "Export to", str(self._link.study.folder)):
            self.folder.setText(folder)

    def _export(self) -> None:
        folder = self._link.study.folder / Path(self.folder.text().strip()).expanduser()
        chosen = {
            name: folder / _FORMATS[name][1] for name, box in self.boxes.items() if box.isChecked() and box.isEnabled()
        }
        if chosen:
            targets = Targets(**chosen, key=self._key if self.pseudonyms.isChecked() else None)
            job = self._link.start_job(export_and_count, targets, self._link.session.viewer)
            self.accept()
            wait_for(self._bench, "Exporting", job, partial(_report, self._bench, folder))


def _report(parent: QWidget, folder: Path, result: tuple[int, list[str]]) -> None:
    eyes, problems = result
    left_out = f"\n{len(problems)} were left out of a format; see the details." if problems else ""
    box = tell(parent, "Export", f"Exported {eyes:,} eyes to {folder}.{left_out}", "\n".join(problems[:1000]))
    show = box.addButton("Show the folder", QMessageBox.ButtonRole.ActionRole)
    show.clicked.connect(lambda: QDesktopServices.openUrl(QUrl.fromLocalFile(str(folder))))
