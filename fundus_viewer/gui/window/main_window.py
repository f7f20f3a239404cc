"""The main window: opening and closing folders, and the menus that are always there."""

import getpass
import shutil
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QSize, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QKeySequence
from PySide6.QtWidgets import QFileDialog, QInputDialog, QMainWindow, QMessageBox, QToolBar, QWidget

from fundus_viewer.about import RESEARCH_USE, VERSION
from fundus_viewer.errors import FundusError, NeedsRestore
from fundus_viewer.files import bundled, data_folder
from fundus_viewer.gui.background.threads import Worker
from fundus_viewer.gui.preferences import Preferences
from fundus_viewer.gui.widgets.basics import holder, label, tell, vbox, without_mnemonics
from fundus_viewer.gui.window.status_bar import StatusBar
from fundus_viewer.gui.window.welcome import Welcome
from fundus_viewer.logs import explained
from fundus_viewer.process_setup import release_memory

if TYPE_CHECKING:
    from fundus_viewer.gui.background.controller import OpenedFolder
    from fundus_viewer.gui.menus.menu_bar import StudyMenus
    from fundus_viewer.gui.screen.grading_screen import GradingScreen

FREED_AFTER_MILLISECONDS = 500  # by then, Qt has deleted a closed folder's widgets


class MainWindow(QMainWindow):
    """What only an open study needs is imported when one opens, so that the window is there at once."""

    def __init__(self, device: str = "auto") -> None:
        super().__init__()
        self.preferences, self._device = Preferences(), device
        self.grader = self.preferences.text("grader")
        self.grading_screen: GradingScreen | None = None
        self.study_menus: StudyMenus | None = None
        self.tool_bar: QToolBar | None = None
        self._problem_on_show = ""
        self._opener = Worker(self)
        self._opener.failed.connect(self._could_not_open)
        self._opening: tuple[Path, Path | None] | None = None  # the folder, and any study file
        self.alarm = label(role="alarm", wrap=True)
        self.alarm.hide()
        recent = self.preferences.recent
        self._content: QWidget = Welcome(self.choose_folder, self.open_sample, self.open_folder, recent)
        self._layout = vbox(self.alarm, self._content)
        self._layout.setSpacing(0)
        self._layout.setStretchFactor(self._content, 1)
        self.setCentralWidget(holder(self._layout))
        self._build_menus()
        self.status_bar = StatusBar(self.preferences, device)
        self.setStatusBar(self.status_bar)
        self.setWindowTitle("Fundus Viewer")
        self.setAcceptDrops(True)
        self.resize(QSize(1500, 900).boundedTo(self.screen().availableSize() - QSize(20, 60)))

    def choose_folder(self) -> None:
        start = str(self.preferences.recent[0].parent) if self.preferences.recent else ""
        if folder := QFileDialog.getExistingDirectory(self, "Open a folder of fundus photos", start):
            self.open_folder(Path(folder))

    def open_sample(self) -> None:
        folder = data_folder() / "Sample"
        if not folder.exists():
            shutil.copytree(bundled("resources") / "sample", folder, copy_function=shutil.copyfile)
        self.open_folder(folder)

    def open_folder(self, folder: Path, study_file: Path | None = None) -> None:
        if self._may_close():
            self._opening = folder, study_file
            self.status_bar.showMessage(f"Opening {folder}…")
            self._opener.run(partial(_read_folder, folder, study_file, self.grader or _login()), self._show_study)

    def ask_name(self) -> None:
        dialog = QInputDialog(self)
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.setWindowTitle("Who is grading?")
        dialog.setLabelText("Your name, which is recorded with each decision:")
        dialog.setTextValue(self.grader or _login())
        dialog.textValueSelected.connect(self._take_name)
        dialog.open()

    def show_help(self) -> None:
        from fundus_viewer.gui.menus.help import HelpDialog

        HelpDialog(self).open()

    def show_problem(self, message: str) -> None:
        """The same problem twice in a row, as from a folder that stays away, gets one dialog."""
        self.status_bar.show_notice(message)
        if message != self._problem_on_show and self.alarm.isHidden():
            self._problem_on_show = message
            tell(self, "Fundus Viewer", message, warning=True).finished.connect(self._forget_problem)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(any(url.isLocalFile() for url in event.mimeData().urls()))

    def dropEvent(self, event: QDropEvent) -> None:
        path = Path(next(url.toLocalFile() for url in event.mimeData().urls() if url.isLocalFile()))
        self.open_folder(path if path.is_dir() else path.parent)

    def closeEvent(self, event: QCloseEvent) -> None:
        event.setAccepted(self._may_close())
        if event.isAccepted():
            self._close_study()
            self._opener.close()

    def _build_menus(self) -> None:
        file = self.menuBar().addMenu("&File")
        self._open = file.addAction("Open a folder…", QKeySequence.StandardKey.Open, self.choose_folder)
        self._recent_menu = file.addMenu("Open recent")
        self._recent_menu.aboutToShow.connect(self._list_recent)
        file.addAction("Open the sample", self.open_sample)
        file.addSeparator()
        file.addAction("Change grader…", self.ask_name)
        file.addAction("Quit", QKeySequence("Ctrl+Q"), self.close)
        self._help_menu = self.menuBar().addMenu("&Help")
        keys = self._help_menu.addAction("Keys, and where the edges lie", self.show_help)
        keys.setShortcuts([QKeySequence("F1"), QKeySequence("?")])
        self._help_menu.addAction("About", lambda: tell(self, "About", f"Fundus Viewer {VERSION}\n\n{RESEARCH_USE}"))

    def _list_recent(self) -> None:
        self._recent_menu.clear()
        for folder in self.preferences.recent:
            self._recent_menu.addAction(without_mnemonics(str(folder)), partial(self.open_folder, folder))

    def _may_close(self) -> bool:
        if self.grading_screen is None:
            return True
        self.grading_screen.save_unfinished()
        if not self.grading_screen.session.saver.at_risk:
            return True
        discard, cancel = QMessageBox.StandardButton.Discard, QMessageBox.StandardButton.Cancel
        question = "Your last edits could not be saved anywhere. Close the study and lose them?"
        return QMessageBox.warning(self, "Unsaved edits", question, discard | cancel, cancel) == discard

    def _close_study(self) -> None:
        if self.grading_screen and self.study_menus and self.tool_bar:
            self.removeToolBar(self.tool_bar)
            self.tool_bar.deleteLater()
            self.grading_screen.close_study()
            self.study_menus.remove()
            self.grading_screen = self.study_menus = self.tool_bar = None
            QTimer.singleShot(FREED_AFTER_MILLISECONDS, self, release_memory)

    def _show_study(self, opened: "OpenedFolder") -> None:
        from fundus_viewer.gui.background.controller import StudyController
        from fundus_viewer.gui.menus.menu_bar import StudyMenus
        from fundus_viewer.gui.menus.tool_bar import ToolBar
        from fundus_viewer.gui.screen.grading_screen import GradingScreen

        self._close_study()
        controller = StudyController(self, opened, self._device)
        controller.engine.progressed.connect(self.status_bar.show_progress)
        controller.engine.device_chosen.connect(self.status_bar.show_device)
        controller.noticed.connect(self.status_bar.show_notice)
        controller.retraining.connect(self.status_bar.retraining.setVisible)
        self.status_bar.retraining.hide()
        controller.failed.connect(self.show_problem)
        controller.trouble_saving.connect(self._show_alarm)
        controller.joined.connect(partial(self.open_folder, controller.folder.path))
        controller.session.changed.connect(self._show_viewer)
        self.status_bar.cancel_requested.connect(controller.engine.cancel)
        self.grading_screen = GradingScreen(controller, self.preferences)
        self.study_menus = StudyMenus(self.grading_screen, self.menuBar(), before=self._help_menu.menuAction())
        self.tool_bar = ToolBar({"open": self._open, **self.study_menus.actions})
        self.addToolBar(self.tool_bar)
        self._show_content(self.grading_screen)
        self.grading_screen.view.setFocus()
        self._show_viewer()
        self._show_alarm("")
        self.status_bar.clearMessage()
        self.setWindowTitle(f"{controller.folder.path.name} – Fundus Viewer")
        self.preferences.opened(controller.folder.path)
        if opened.notices:
            tell(self, "Fundus Viewer", "\n".join(opened.notices))
        if not self.grader:
            self.ask_name()

    def _show_content(self, content: QWidget) -> None:
        self._layout.replaceWidget(self._content, content)
        self._content.hide()
        self._content.deleteLater()
        self._content = content
        content.show()  # now, not when the layout gets round to it: a hidden widget cannot take the focus

    def _could_not_open(self, error: BaseException) -> None:
        self.status_bar.clearMessage()
        box = tell(self, "The folder cannot be opened", explained(error), warning=True)
        if isinstance(error, NeedsRestore) and self._opening:
            restore = box.addButton("Restore the last backup", QMessageBox.ButtonRole.AcceptRole)
            restore.clicked.connect(partial(self._restore, *self._opening))

    def _restore(self, folder: Path, study_file: Path | None) -> None:
        from fundus_viewer.study.backups import restore
        from fundus_viewer.study.locating import locate

        self._opener.run(lambda: restore(locate(folder, study_file)), lambda _: self.open_folder(folder, study_file))

    def _take_name(self, typed: str) -> None:
        from fundus_viewer.study.revisions import grader_name

        try:
            self.grader = grader_name(typed)
        except FundusError:
            self.ask_name()
            return
        self.preferences.put("grader", self.grader)
        if self.grading_screen:
            self.grading_screen.controller.change_grader(self.grader)

    def _show_viewer(self) -> None:
        if self.grading_screen:
            viewer = self.grading_screen.session.viewer
            self.status_bar.viewer.setText(" · ".join([viewer.grader, *viewer.restrictions]))

    def _show_alarm(self, message: str) -> None:
        self.alarm.setText(message)
        self.alarm.setVisible(bool(message))

    def _forget_problem(self) -> None:
        self._problem_on_show = ""


def _read_folder(folder: Path, study_file: Path | None, grader: str) -> "OpenedFolder":
    from fundus_viewer.gui.background.controller import OpenedFolder

    return OpenedFolder.read(folder, study_file, grader)


def _login() -> str:
    with suppress(OSError, KeyError):
        return getpass.getuser()
    return "grader"
