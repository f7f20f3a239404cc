"""The study's model versions."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QFileDialog, QWidget

from fundus_viewer.gui.link import Link
from fundus_viewer.gui.widgets import STRETCH, Table, button, column, row
from fundus_viewer.vision.model_file import SUFFIX
from fundus_viewer.workflows import manage

_FILES = f"Models (*{SUFFIX})"


class VersionsTab(QWidget):
    def __init__(self, link: Link) -> None:
        super().__init__()
        self._link, self._study = link, link.study
        self.table, self.frozen = Table(), QCheckBox("Freeze the study's model")
        self.frozen.clicked.connect(lambda frozen: self._change(partial(manage.freeze_model, self._study, frozen)))
        self.use = button("Use this version", self._use)
        buttons = row(self.use, button("Export…", self._export), button("Import…", self._import), STRETCH, self.frozen)
        self.setLayout(column(self.table, buttons, margin=10))

    def refresh(self) -> None:
        self._link.background.run(partial(manage.model_table, self._study), self._fill, self)

    def _fill(self, table: list[list[str]]) -> None:
        self.table.fill(table)
        self.frozen.setChecked(self._link.session.settings.frozen)
        self.use.setEnabled(not self.frozen.isChecked())
        if self.table.selected is None:
            self.table.selectRow(next(number for number, cells in enumerate(table[1:]) if cells[1]))

    @property
    def _selected(self) -> str:
        return self.table.cells.rows[self.table.selected or 0][0]

    def _change(self, change: Callable[[], object]) -> None:
        self._link.change_study(change)
        self.refresh()

    def _use(self) -> None:
        self._change(partial(manage.use_model, self._study, self._selected))

    def _export(self) -> None:
        if path := QFileDialog.getSaveFileName(self, "Export the model", f"{self._selected}{SUFFIX}", _FILES)[0]:
            self._link.background.run(partial(manage.export_model, self._study, self._selected, Path(path)))

    def _import(self) -> None:
        if path := QFileDialog.getOpenFileName(self, "Import a model", "", _FILES)[0]:
            self._change(partial(manage.import_model, self._study, Path(path)))
