"""The study's model versions."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QFileDialog, QWidget

from fundus_viewer.gui.background.controller import StudyController
from fundus_viewer.gui.widgets.basics import STRETCH, button, hbox, vbox
from fundus_viewer.gui.widgets.table import Table
from fundus_viewer.vision.model_file import SUFFIX
from fundus_viewer.workflows import models

_FILES = f"Models (*{SUFFIX})"


class VersionsTab(QWidget):
    def __init__(self, controller: StudyController) -> None:
        super().__init__()
        self._controller, self._study = controller, controller.study
        self.table, self.frozen = Table(), QCheckBox("Freeze the study's model and style")
        self.frozen.clicked.connect(lambda frozen: self._change(partial(models.freeze_model, self._study, frozen)))
        self.use, self.import_ = button("Use this version", self._use), button("Import…", self._import)
        buttons = hbox(self.use, button("Export…", self._export), self.import_, STRETCH, self.frozen)
        self.setLayout(vbox(self.table, buttons, margin=10))

    def refresh(self) -> None:
        self._controller.worker.run(partial(models.model_table, self._study), self._fill, self)

    def _fill(self, table: list[list[str]]) -> None:
        """A version that has just been added is selected, and at first the active one."""
        known = {model for model, *_ in self.table.cells.rows}
        self.table.fill(table)
        self.frozen.setChecked(self._controller.session.settings_of(self._study).frozen)
        self.use.setEnabled(not self.frozen.isChecked())
        rows = list(enumerate(self.table.cells.rows))
        added = [number for number, (model, *_) in rows if model not in known]
        if known and added:
            self.table.selectRow(added[-1])
        elif self.table.selected is None:
            self.table.selectRow(next(number for number, (_, state, *_) in rows if state))

    @property
    def _selected(self) -> str:
        model_id, *_ = self.table.cells.rows[self.table.selected or 0]
        return model_id

    def _change(self, change: Callable[[], object]) -> None:
        self._controller.change_study(change)
        self.refresh()

    def _use(self) -> None:
        self._change(partial(models.use_model, self._study, self._selected))

    def _export(self) -> None:
        path, _ = QFileDialog.getSaveFileName(self, "Export the model", f"{self._selected}{SUFFIX}", _FILES)
        if path:
            self._controller.worker.run(partial(models.export_model, self._study, self._selected, Path(path)))

    def _import(self) -> None:
        path, _ = QFileDialog.getOpenFileName(self, "Import a model", "", _FILES)
        if path:
            self._change(partial(models.import_model, self._study, Path(path)))
