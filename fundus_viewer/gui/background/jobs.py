"""A long job in a child process."""

from PySide6.QtCore import QObject, QThread, Signal

from fundus_viewer.workflows.child import ChildProcess, Failed, Finished


class Job(QThread):
    """The thread that listens to one child process, and turns its messages into signals."""

    reported = Signal(object)
    succeeded = Signal(object)
    failed = Signal(str)
    _received = Signal(object)

    def __init__(self, parent: QObject, process: ChildProcess) -> None:
        super().__init__(parent)
        self.process = process
        self._stopped = False
        self._received.connect(self._deliver)

    def run(self) -> None:
        for message in self.process.messages():
            self._received.emit(message)

    def stop(self) -> None:
        self._stopped = True
        self.process.stop()
        self.wait()

    def _deliver(self, message: object) -> None:
        if self._stopped:
            return
        if isinstance(message, Finished):
            self.succeeded.emit(message.result)
        elif isinstance(message, Failed):
            self.failed.emit(message.message)
        else:
            self.reported.emit(message)
