"""Work that happens off the window's thread, and reports back on it."""

import traceback
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any, TypeVar

import shiboken6
from PySide6.QtCore import QObject, Qt, QThread, Signal

from fundus_viewer.errors import FundusError
from fundus_viewer.logs import log_file, log_unexpected
from fundus_viewer.workflows.child import Child, Failed, Finished

Result = TypeVar("Result")


def explained(failure: Failed) -> str:
    if not failure.details:
        return failure.message
    log_unexpected(failure.details)
    return f"{failure.message}\nYour work is saved. Details are in {log_file()}."


class Background(QObject):
    """One thread for short reads. Results are dropped once the parent, or the given owner, is gone."""

    failed = Signal(str)
    _finished = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._pool = ThreadPoolExecutor(1)
        self._waiting: list[Future[Any]] = []
        self._closed = False
        self._finished.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    def run(
        self, work: Callable[[], Result], then: Callable[[Result], object] | None = None, owner: QObject | None = None
    ) -> None:
        def report(future: Future[Result]) -> None:
            with suppress(RuntimeError):  # the window has closed
                self._finished.emit((future, then, owner))

        if not self._closed:
            self._waiting.append(future := self._pool.submit(work))
            future.add_done_callback(report)

    def forget_waiting(self) -> None:
        for future in self._waiting:
            future.cancel()

    def close(self) -> None:
        self._closed = True
        self._pool.shutdown(wait=False, cancel_futures=True)

    def _deliver(self, finished: tuple[Future[Any], Callable[[Any], object] | None, QObject | None]) -> None:
        future, then, owner = finished
        self._waiting.remove(future)
        if self._closed or future.cancelled() or (owner is not None and not shiboken6.isValid(owner)):
            return
        if (error := future.exception()) is None:
            if then:
                then(future.result())
        elif isinstance(error, FundusError):
            self.failed.emit(str(error))
        else:
            self.failed.emit(
                explained(
                    Failed(f"Something unexpected went wrong: {error}", "".join(traceback.format_exception(error)))
                )
            )


class Job(QThread):
    """The worker thread that drives one child process and turns its messages into signals."""

    reported = Signal(object)
    succeeded = Signal(object)
    failed = Signal(str)
    _received = Signal(object)

    def __init__(self, parent: QObject, child: Child) -> None:
        super().__init__(parent)
        self.child = child
        self._stopped = False
        self._received.connect(self._deliver)

    def run(self) -> None:
        for message in self.child.messages():
            self._received.emit(message)

    def stop(self) -> None:
        self._stopped = True
        self.child.stop()
        self.wait()

    def _deliver(self, message: object) -> None:
        if self._stopped:
            return
        if isinstance(message, Finished):
            self.succeeded.emit(message.result)
        elif isinstance(message, Failed):
            self.failed.emit(explained(message))
        else:
            self.reported.emit(message)
