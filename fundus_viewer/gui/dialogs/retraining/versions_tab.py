"""The study's model versions."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QFileDialog, QWidget

from fundus_viewer.gui.background.controller import StudyController
from fundus_viewer.gui.widgets.basics import STRETCH, button, hbox, vbox
from fundus_viewer.gui.widgets.compact import Details
from fundus_viewer.gui.widgets.table import Table
from fundus_viewer.vision.model_file import SUFFIX
from fundus_viewer.workflows import models

_FILES = f"Models (*{SUFFIX})"
_TECHNICAL = ("model", "parent", models.AGAINST_PARENT)
_PLAIN_NAMES = {"default": "Standard", "adapted": "Retrained", "sevastopolsky": "Older method (Sevastopolsky)"}


class VersionsTab(QWidget):
    def __init__(self, controller: StudyController) -> None:
        super().__init__()
        self._controller, self._study = controller, controller.study
        self._ids: list[str] = []
        self.table, self.frozen = (
            Table("Models"),
            QCheckBox("Freeze: keep this model, and stop learning from corrections"),
        )
        self.frozen.clicked.connect(lambda frozen: self._change(partial(models.freeze_model, self._study, frozen)))
        self.use, self.import_ = button("Use this model", self._use), button("Import…", self._import)
        buttons = hbox(self.use, button("Export…", self._export), self.import_, STRETCH, self.frozen)
        self.details = Details()
        self.table.hide_behind(self.details, *_TECHNICAL)
        self.setLayout(vbox(self.table, self.details, buttons, margin=10))

    def refresh(self) -> None:
        self._controller.worker.run(partial(models.model_table, self._study), self._fill, self)

    def _fill(self, table: list[list[str]]) -> None:
        """A version that has just been added is selected, and at first the active one."""
        header, *lines = table
        known, self._ids = self._ids, [model for model, *_ in lines]
        self.table.fill(
            [["name", *header], *([name, *line] for name, line in zip(_plain_names(self._ids), lines, strict=True))]
        )
        self.frozen.setChecked(self._controller.session.settings_of(self._study).frozen)
        self.use.setEnabled(not self.frozen.isChecked())
        added = [number for number, model in enumerate(self._ids) if model not in known]
        if known and added:
            self.table.selectRow(added[-1])
        elif self.table.selected is None:
            self.table.selectRow(next(number for number, (_, state, *_) in enumerate(lines) if state))

    @property
    def _selected(self) -> str:
        return self._ids[self.table.selected or 0]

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


def _plain_names(ids: list[str]) -> Iterator[str]:
    """Without the hash. Those of one name are numbered, from old to new."""
    seen = Counter[str]()
    for model in ids:
        name, _, _ = model.rpartition("-")
        seen[name] += 1
        plain = _PLAIN_NAMES.get(name, name.capitalize())
        yield plain if seen[name] == 1 else f"{plain} {seen[name]}"
