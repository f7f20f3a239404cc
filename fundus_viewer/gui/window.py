"""The main window: opening and closing folders, the menu bar and the status bar."""

import getpass
import shutil
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QKeySequence
from PySide6.QtWidgets import QFileDialog, QInputDialog, QMainWindow, QMenu, QMessageBox, QProgressBar, QWidget

from fundus_viewer import RESEARCH_USE, __version__
from fundus_viewer.errors import FundusError
from fundus_viewer.files import bundled, data_folder
from fundus_viewer.gui.preferences import Preferences
from fundus_viewer.gui.welcome import Welcome
from fundus_viewer.gui.widgets import button, column, holder, label, tell
from fundus_viewer.gui.workers import Background
from fundus_viewer.progress import Progress

if TYPE_CHECKING:
    from fundus_viewer.gui.actions import Actions
    from fundus_viewer.gui.link import Opened

NOTICE_MILLISECONDS = 6000


class MainWindow(QMainWindow):
    """What only an open study needs is imported when one opens, so that the window is there at once."""

    def __init__(self, device: str = "auto") -> None:
        super().__init__()
        self.preferences, self._device = Preferences(), device
        self.grader = self.preferences.text("grader")
        self.desk: Actions | None = None
        self._menus: list[QMenu] = []
        self._last_problem = ""
        self._opener = Background(self)
        self._opener.failed.connect(self._could_not_open)
        self._opening: tuple[Path, Path | None] | None = None
        self.alarm = label(role="alarm", wrap=True)
        self.alarm.hide()
        self._content: QWidget = Welcome(
            self.choose_folder, self.open_sample, self.open_folder, self.preferences.recent
        )
        self._layout = column(self.alarm, self._content)
        self._layout.setSpacing(0)
        self._layout.setStretch(1, 1)
        self.setCentralWidget(holder(self._layout))
        self._build_menus()
        self._build_status_bar()
        self.setWindowTitle("Fundus Viewer")
        self.setAcceptDrops(True)
        self.resize(QSize(1500, 900).boundedTo(self.screen().availableSize() - QSize(20, 60)))

    def _build_menus(self) -> None:
        file = self.menuBar().addMenu("&File")
        file.addAction("Open a folder…", QKeySequence.StandardKey.Open, self.choose_folder)
        self.recent_menu = file.addMenu("Open recent")
        self.recent_menu.aboutToShow.connect(self._list_recent)
        file.addAction("Open the sample", self.open_sample)
        file.addSeparator()
        file.addAction("Change grader…", self.ask_name)
        file.addAction("Quit", QKeySequence("Ctrl+Q"), self.close)
        self._help = self.menuBar().addMenu("&Help")
        self._help.addAction("Keys, and where the edges lie", self.show_help).setShortcuts(
            [QKeySequence("F1"), QKeySequence("?")]
        )
        self._help.addAction("About", lambda: tell(self, "About", f"Fundus Viewer {__version__}\n\n{RESEARCH_USE}"))

    def _build_status_bar(self) -> None:
        self.activity, self.device_label, self._who = label(), label(role="muted"), label(role="muted")
        self._bar = QProgressBar(textVisible=False)
        self._bar.setFixedSize(140, 8)
        self.cancel = button("Cancel", self._cancel_analysis, "link", focusable=False)
        for widget in (self.activity, self._bar, self.cancel, self._who, self.device_label):
            widget.setContentsMargins(6, 0, 6, 0)
            self.statusBar().addPermanentWidget(widget)
        self.statusBar().setSizeGripEnabled(False)
        self.statusBar().setMinimumHeight(28)
        self._show_progress(None)
        self._show_device(self.preferences.text(f"device {self._device}"))

    def _cancel_analysis(self) -> None:
        if self.desk:
            self.desk.link.cancel_analysis()
            self.statusBar().showMessage("Analysis cancelled. F5 takes it up again.", NOTICE_MILLISECONDS)

    def _list_recent(self) -> None:
        self.recent_menu.clear()
        for folder in self.preferences.recent:
            self.recent_menu.addAction(str(folder).replace("&", "&&"), partial(self.open_folder, folder))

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
        if not self._may_close():
            return
        self._opening = folder, study_file
        self.statusBar().showMessage(f"Opening {folder}…")
        self._opener.run(partial(_open, folder, study_file, self.grader or _login()), self._show_study)

    def ask_name(self) -> None:
        dialog = QInputDialog(self)
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.setWindowTitle("Who is grading?")
        dialog.setLabelText("Your name, which is recorded with each decision:")
        dialog.setTextValue(self.grader or _login())
        dialog.textValueSelected.connect(self._take_name)
        dialog.open()

    def show_help(self) -> None:
        from fundus_viewer.gui.dialogs.help import HelpDialog

        HelpDialog(self).open()

    def show_problem(self, message: str) -> None:
        """The same problem twice in a row, as from a folder that stays away, gets one dialog."""
        self.statusBar().showMessage(message, NOTICE_MILLISECONDS)
        if message != self._last_problem and self.alarm.isHidden():
            self._last_problem = message
            tell(self, "Fundus Viewer", message, warning=True).finished.connect(
                lambda: setattr(self, "_last_problem", "")
            )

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

    def _may_close(self) -> bool:
        if self.desk is None:
            return True
        self.desk.bench.panel.save_note()
        self.desk.bench.view.finish_gesture()
        if not self.desk.session.saver.at_risk:
            return True
        buttons = QMessageBox.StandardButton
        question = "Your last edits could not be saved anywhere. Close the study and lose them?"
        return (
            QMessageBox.warning(self, "Unsaved edits", question, buttons.Discard | buttons.Cancel, buttons.Cancel)
            == buttons.Discard
        )

    def _close_study(self) -> None:
        if self.desk:
            self.desk.bench.close_workers()
            self.desk.link.close()
            self.desk.link.deleteLater()
            for menu in self._menus:
                menu.deleteLater()
            self.desk = None

    def _show_study(self, opened: "Opened") -> None:
        from fundus_viewer.gui.actions import Actions
        from fundus_viewer.gui.link import Link

        self._close_study()
        link = Link(self, opened, self._device)
        link.progressed.connect(self._show_progress)
        link.device_chosen.connect(self._show_device)
        link.noticed.connect(lambda text: self.statusBar().showMessage(text, NOTICE_MILLISECONDS))
        link.failed.connect(self.show_problem)
        link.trouble_saving.connect(self._show_alarm)
        self.desk = Actions(link, self.preferences)
        self._menus = self.desk.fill(self.menuBar(), self._help.menuAction())
        self._layout.replaceWidget(self._content, self.desk.bench)
        self._content.hide()
        self._content.deleteLater()
        self._content = self.desk.bench
        self._content.show()  # a hidden widget cannot take the focus
        self.desk.bench.view.setFocus()
        link.session.changed.connect(self._show_viewer)
        self._show_viewer()
        self._show_alarm("")
        self.statusBar().clearMessage()
        self.setWindowTitle(f"{opened.study.folder.name} – Fundus Viewer")
        self.preferences.opened(opened.study.folder)
        if not self.grader:
            self.ask_name()

    def _could_not_open(self, message: str) -> None:
        self.statusBar().clearMessage()
        box = tell(self, "The folder cannot be opened", message, warning=True)
        if "fundus-viewer restore" in message and self._opening:
            restore = box.addButton("Restore the last backup", QMessageBox.ButtonRole.AcceptRole)
            restore.clicked.connect(partial(self._restore, *self._opening))

    def _restore(self, folder: Path, study_file: Path | None) -> None:
        from fundus_viewer.study.backups import restore
        from fundus_viewer.study.locating import locate

        self._opener.run(lambda: restore(locate(folder, study_file)), lambda _: self.open_folder(folder, study_file))

    def _take_name(self, typed: str) -> None:
        from fundus_viewer.study.records import grader_name

        try:
            self.grader = grader_name(typed)
        except FundusError:
            self.ask_name()
            return
        self.preferences.put("grader", self.grader)
        if self.desk:
            self.desk.link.change_grader(self.grader)

    def _show_viewer(self) -> None:
        if self.desk:
            viewer = self.desk.session.viewer
            self._who.setText(viewer.grader + " · masked" * viewer.masked + " · model hidden" * viewer.hide_model)

    def _show_device(self, name: str) -> None:
        """The last one is remembered, since finding out takes torch, which an analysed study never loads."""
        self.device_label.setText(f"Runs on: {name}" if name else f"Device: {self._device}")
        if name != self.preferences.text(f"device {self._device}"):
            self.preferences.put(f"device {self._device}", name)

    def _show_alarm(self, message: str) -> None:
        self.alarm.setText(message)
        self.alarm.setVisible(bool(message))

    def _show_progress(self, progress: Progress | None) -> None:
        for widget in (self.activity, self._bar, self.cancel):
            widget.setVisible(progress is not None)
        if progress:
            self.activity.setText(
                f"{progress.stage} {progress.done:,} of {progress.total:,}" if progress.total else progress.stage
            )
            self._bar.setRange(0, progress.total)
            self._bar.setValue(progress.done)


def _open(folder: Path, study_file: Path | None, grader: str) -> "Opened":
    from fundus_viewer.gui.link import open_folder

    return open_folder(folder, study_file, grader)


def _login() -> str:
    with suppress(OSError, KeyError):
        return getpass.getuser()
    return "grader"
