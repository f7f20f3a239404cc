"""This computer's profiles."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QLineEdit, QWidget

from fundus_viewer.gui.background.controller import StudyController
from fundus_viewer.gui.widgets.basics import STRETCH, Dialog, button, confirm, hbox, label, named
from fundus_viewer.gui.widgets.compact import Details
from fundus_viewer.gui.widgets.table import Table
from fundus_viewer.study.outbox import Outbox
from fundus_viewer.vision.model_file import SUFFIX
from fundus_viewer.workflows import profiles

_FILES = f"Profiles (*{SUFFIX})"
_ABOUT = (
    "A profile keeps a study's style and model on this computer, for the next folder from the same camera. "
    "Its file names no patient or photo."
)


class ProfilesDialog(Dialog):
    def __init__(self, parent: QWidget, controller: StudyController) -> None:
        super().__init__(parent, "Profiles", 680, 380)
        self._controller, self._study = controller, controller.study
        self.table, self.message = Table("Profiles"), label(role="muted", wrap=True)
        self.name = named(QLineEdit(placeholderText="Name, such as Room 2", maxLength=profiles.MAX_NAME), "Name")
        self.table.hide_behind(details := Details(), "model")
        if used := controller.session.settings.profile:
            self.name.setText(used.rpartition(" (")[0])
            self.message.setText(f"This study started from “{self.name.text()}”.")
        self.save = button("Save from this study", self._save, "primary")
        self.use = button("Use in this study", self._use)
        self._for_selected = [self.use, button("Export…", self._export), button("Remove…", self._remove)]
        self.lay_out(
            label(_ABOUT, wrap=True),
            hbox(self.name, self.save),
            self.table,
            details,
            self.message,
            hbox(*self._for_selected, button("Import…", self._import), STRETCH, button("Close", self.reject)),
        )
        self._refresh()

    @property
    def _selected(self) -> str:
        name, *_ = self.table.cells.rows[self.table.selected or 0]
        return name

    def _refresh(self) -> None:
        self._controller.worker.run(profiles.profile_table, self._fill, self)

    def _fill(self, table: list[list[str]]) -> None:
        self.table.fill(table)
        if self.table.selected is None:
            self.table.selectRow(0)
        for needs_one in self._for_selected:
            needs_one.setEnabled(bool(self.table.cells.rows))

    def _do(self, work: Callable[[], object], message: str) -> None:
        self._controller.worker.run(work, lambda _: self.message.setText(message), self)
        self._refresh()

    def _save(self) -> None:
        name = self.name.text()

        def save() -> None:
            Outbox(self._study).deliver()
            profiles.save_profile(self._study, name, replace_any=True)

        save_and_say = partial(self._do, save, f"Kept as “{name}”.")
        used, _, _ = self._controller.session.settings.profile.rpartition(" (")
        if profiles.is_taken(name) and name != used:
            confirm(
                self,
                "Profiles",
                f"Replace the profile “{name}”? This study did not start from it.",
                "Replace",
                save_and_say,
            )
        else:
            save_and_say()

    def _use(self) -> None:
        self._controller.change_study(partial(profiles.use_profile, self._study, self._selected))
        self.accept()

    def _export(self) -> None:
        path, _ = QFileDialog.getSaveFileName(self, "Export the profile", f"profile{SUFFIX}", _FILES)
        if path:
            self._do(partial(profiles.export_profile, self._selected, Path(path)), f"Written to {path}.")

    def _import(self) -> None:
        path, _ = QFileDialog.getOpenFileName(self, "Import a profile", "", _FILES)
        if path:
            self._do(partial(profiles.import_profile, Path(path)), "Imported.")

    def _remove(self) -> None:
        remove = partial(self._do, partial(profiles.remove_profile, self._selected), "Removed.")
        confirm(
            self,
            "Profiles",
            f"Remove “{self._selected}”? Studies that have used it keep what they took.",
            "Remove",
            remove,
        )
