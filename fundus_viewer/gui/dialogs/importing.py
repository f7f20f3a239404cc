"""Outlines from elsewhere, shown over their photos before anything is stored."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import QCheckBox, QComboBox, QWidget

from fundus_viewer.anatomy.outline import Pixels
from fundus_viewer.gui.background.controller import StudyController
from fundus_viewer.gui.dialogs.waiting import wait_for
from fundus_viewer.gui.widgets.basics import STRETCH, Dialog, button, hbox, label, named, tell, to_image, vbox
from fundus_viewer.gui.widgets.table import Table
from fundus_viewer.wording import counted, joined
from fundus_viewer.workflows.import_masks import FAR_FROM_THE_DISC, ImportOptions, import_masks
from fundus_viewer.workflows.import_results import Imported, ImportResult, picture_of
from fundus_viewer.workflows.mask_names import CONSENSUS

PICTURE_SIDE = 380
_FATES = {"refused": "Refused", "stored": "To be stored", "skipped": "Skipped"}  # in the table's order


class ImportDialog(Dialog):
    def __init__(self, parent: QWidget, controller: StudyController, masks: Path) -> None:
        super().__init__(parent, f"Import outlines as {controller.grader}'s", 1120, 560)
        self._controller, self._parent, self._masks = controller, parent, masks
        self._options = ImportOptions(device=controller.device)
        self._results: list[ImportResult] = []
        self.table, self.picture, self.counts = Table("Outlines to import"), label(), label()
        self.table.selectionModel().currentRowChanged.connect(self._show_selected)
        self.table.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.picture.setFixedSize(PICTURE_SIDE, PICTURE_SIDE)
        self.picture.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.cause = label(wrap=True)
        self.cause.setFixedWidth(PICTURE_SIDE)
        self.anywhere = QCheckBox("Also store outlines that lie far from the model's disc")
        self.anywhere.clicked.connect(lambda ticked: self._preview(replace(self._options, anywhere=ticked)))
        self.expert = named(QComboBox(placeholderText="Choose an expert"), "Expert")
        self.expert.activated.connect(lambda: self._preview(replace(self._options, expert=self.expert.currentData())))
        self.store = button("Store", self._store, "primary")
        for widget in (self.anywhere, self.expert):
            widget.hide()
        self.lay_out(
            hbox(self.table, vbox(self.picture, self.cause, STRETCH)),
            hbox(self.counts, STRETCH, self.expert, self.anywhere, self.store, button("Cancel", self.reject)),
        )
        self._preview(self._options)

    def _preview(self, options: ImportOptions) -> None:
        self._options, controller = options, self._controller
        self.store.setEnabled(False)
        job = controller.start_job(
            import_masks, controller.folder, self._masks, controller.grader, replace(options, preview=True)
        )
        wait_for(self if self.isVisible() else self._parent, "Reading outlines", job, self._show)

    def _show(self, found: Imported) -> None:
        self._controller.reload()  # the photos have been analysed for it
        self._results = sorted(found.results, key=lambda result: list(_FATES).index(result.fate))
        self.table.fill([("file", "", "vCDR", "remark"), *map(_cells, self._results)])
        to_store = found.count("stored")
        self.counts.setText(
            f"{to_store:,} to be stored, {found.count('skipped'):,} skipped, {found.count('refused'):,} refused."
        )
        self.store.setText(f"Store {counted(to_store, 'eye')}")
        self.store.setEnabled(to_store > 0)
        self.anywhere.setVisible(
            self._options.anywhere or any(each.cause == FAR_FROM_THE_DISC for each in found.results)
        )
        if found.experts and not self.expert.count():
            for expert in found.experts:
                self.expert.addItem("The experts' consensus" if expert == CONSENSUS else f"Expert {expert}", expert)
            self.expert.setCurrentIndex(self.expert.findData(CONSENSUS))
            self.expert.show()
        self.open()
        self.table.selectRow(self.table.selected or 0)
        self.table.setFocus()
        self._show_selected()

    def _show_selected(self) -> None:
        if self.table.selected is None:
            return
        result = self._results[self.table.selected]
        photo = result.entry.home + result.entry.path if result.entry else ""
        self.cause.setText(joined(": ", photo, result.cause))
        work = partial(picture_of, self._controller.folder, result, PICTURE_SIDE)
        self._controller.worker.run(work, partial(self._show_picture, result), self)

    def _show_picture(self, result: ImportResult, pixels: Pixels | None) -> None:
        if self.table.selected is None or result is not self._results[self.table.selected]:
            return
        if pixels is None:
            self.picture.setText("There is no photo to show.")
        else:
            self.picture.setPixmap(QPixmap.fromImage(to_image(pixels)))

    def _store(self) -> None:
        controller = self._controller
        job = controller.start_job(import_masks, controller.folder, self._masks, controller.grader, self._options)
        self.accept()
        wait_for(self._parent, "Importing", job, partial(_report, self._parent, controller))


def _cells(result: ImportResult) -> tuple[str, ...]:
    vcdr = result.marks.vcdr if result.marks else None
    return result.files, _FATES[result.fate], "" if vcdr is None else f"{vcdr:.2f}", result.cause


def _report(parent: QWidget, controller: StudyController, imported: Imported) -> None:
    controller.reload()
    *causes, counts = imported.summary.splitlines()
    tell(parent, "Import", counts, details="\n".join(causes))
