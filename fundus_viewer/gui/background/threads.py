"""A thread for short reads, which reports back on the window's own."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any, NamedTuple

import shiboken6
from PySide6.QtCore import QObject, Qt, Signal


class _Task(NamedTuple):
    future: Future[Any]
    then: Callable[[Any], object] | None
    owner: QObject | None


class Worker(QObject):
    """It runs its tasks in order. Results are dropped once it is closed, or the task's owner is gone."""

    failed = Signal(object)  # the exception
    _finished = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._pool = ThreadPoolExecutor(1)
        self._waiting: list[Future[Any]] = []
        self._closed = False
        self._finished.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    def run[Result](
        self, work: Callable[[], Result], then: Callable[[Result], object] | None = None, owner: QObject | None = None
    ) -> None:
        def report(future: Future[Result]) -> None:
            with suppress(RuntimeError):  # the window has closed
                self._finished.emit(_Task(future, then, owner))

        if not self._closed:
            future = self._pool.submit(work)
            self._waiting.append(future)
            future.add_done_callback(report)

    def forget_waiting(self) -> None:
        for future in self._waiting:
            future.cancel()

    def close(self) -> None:
        self._closed = True
        self._pool.shutdown(wait=False, cancel_futures=True)

    def _deliver(self, task: _Task) -> None:
        future, then, owner = task
        self._waiting.remove(future)
        if self._closed or future.cancelled() or (owner is not None and not shiboken6.isValid(owner)):
            return
        if error := future.exception():
            self.failed.emit(error)
        elif then:
            then(future.result())
