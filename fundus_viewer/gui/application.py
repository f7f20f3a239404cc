"""Starting the Qt application."""

import gc
import signal
import sys
from pathlib import Path
from types import TracebackType

from PySide6.QtCore import QTimer
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from fundus_viewer.files import bundled
from fundus_viewer.gui.widgets.theme import apply_theme
from fundus_viewer.gui.window.main_window import MainWindow
from fundus_viewer.logs import explained


def prepare(app: QApplication) -> None:
    app.setApplicationName("Fundus Viewer")
    app.setDesktopFileName("fundus-viewer")
    app.setWindowIcon(QIcon(str(bundled("resources") / "icon.png")))
    apply_theme(app)
    sys.setswitchinterval(0.001)  # a reading thread hands the interpreter back well within a frame
    # A collection on another thread would destroy widgets there, which Qt does not survive.
    gc.disable()
    collector = QTimer(app, interval=2000)
    collector.timeout.connect(_collect)
    collector.start()


def _collect() -> None:
    new_objects, _, quick_collections = gc.get_count()
    if (
        new_objects > 100_000
    ):  # a long list has just been read; it holds no cycles, and walking it would stall the window
        gc.freeze()
    else:
        gc.collect(generation=1 if quick_collections < 60 else 2)


def run(folder: Path | None, study_file: Path | None, device: str) -> int:
    app = QApplication(sys.argv[:1])
    prepare(app)
    window = MainWindow(device)

    def report(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        from psygnal import EmitLoopError

        while isinstance(error, EmitLoopError) and error.__cause__:  # it wraps what a listener raised
            error = error.__cause__
        window.show_problem(explained(error))

    sys.excepthook = report
    signal.signal(signal.SIGINT, lambda *_: window.close())
    if window.screen().availableSize().height() < 900:  # a laptop has no room to spare
        window.showMaximized()
    else:
        window.show()
    if folder:
        window.open_folder(folder, study_file)
    return app.exec()
