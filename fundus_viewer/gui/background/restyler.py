"""Bringing the list's rows into a new style, a part at a time, so that the window never waits for it."""

from functools import partial

from PySide6.QtCore import QObject, QTimer, Signal

from fundus_viewer.gui.background.threads import Worker
from fundus_viewer.review.listing import Listing
from fundus_viewer.review.snapshot import restyled_by_study
from fundus_viewer.study.rows import Row

AFTER_MILLISECONDS = 100  # the next photo comes first
ROWS_AT_A_TIME = 256


class Restyler(QObject):
    failed = Signal(object)  # the exception

    def __init__(self, parent: QObject, listing: Listing) -> None:
        super().__init__(parent)
        self._listing, self._worker = listing, Worker(self)
        self._worker.failed.connect(self.failed)
        self._waiting: list[str] = []  # entries' keys
        self._round = 0
        self._delay = QTimer(self, singleShot=True, interval=AFTER_MILLISECONDS)
        self._delay.timeout.connect(self._begin)
        listing.style_changed.connect(self._begin_soon)

    def close(self) -> None:
        self._delay.stop()
        self._worker.close()

    def _begin_soon(self) -> None:
        self._round += 1
        self._delay.start()

    def _begin(self) -> None:
        self._waiting = self._listing.nearest_first()
        self._go_on()

    def _go_on(self) -> None:
        snapshot = self._listing.snapshot
        rows = [snapshot.rows[key] for key in self._waiting[:ROWS_AT_A_TIME] if key in snapshot.rows]
        if self._waiting:
            del self._waiting[:ROWS_AT_A_TIME]
            work = partial(restyled_by_study, rows, dict(snapshot.perspectives))
            self._worker.run(work, partial(self._take, self._round, rows))

    def _take(self, of_round: int, before: list[Row], after: list[Row]) -> None:
        if of_round == self._round:
            self._listing.take_restyled(before, after)
            self._go_on()
