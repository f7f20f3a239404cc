"""Loading the eye that the session has moved to, and its neighbours ahead of time."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

from PySide6.QtCore import QObject, QTimer, Signal

from fundus_viewer.errors import FundusError
from fundus_viewer.gui.background.engine_client import EngineClient
from fundus_viewer.gui.background.threads import Worker
from fundus_viewer.review.loading import EyeLoader, LoadedEye
from fundus_viewer.review.session import Session
from fundus_viewer.study.entries import Entry

RETRY_MILLISECONDS = 3000
LIKELY_STEPS = (1, 2, -1)


class EyeFetcher(QObject):
    failed = Signal(object)  # the exception

    def __init__(self, parent: QObject, session: Session, engine: EngineClient) -> None:
        super().__init__(parent)
        self._session, self._engine = session, engine
        self.loader = EyeLoader(session.study_of)
        self._for_current, self._for_neighbours = Worker(self), Worker(self)
        self._for_current.failed.connect(self.failed)
        self._for_neighbours.failed.connect(self.failed)
        self._rescanned_for: set[Entry] = set()
        self._retry = QTimer(self, singleShot=True, interval=RETRY_MILLISECONDS)
        self._retry.timeout.connect(self._fetch)
        session.moved.connect(self._fetch)

    def after_current_eye(self, action: Callable[[], object]) -> None:
        self._for_current.run(lambda: None, lambda _: action())

    def close(self) -> None:
        self._retry.stop()
        self._for_current.close()
        self._for_neighbours.close()
        self.loader.forget_photos()

    def _fetch(self) -> None:
        if (row := self._session.row) is None:
            return
        listing = self._session.listing
        neighbour_ids = [listing.neighbour(row.id, step) for step in LIKELY_STEPS]
        neighbours = [listing.rows[key].entry for key in neighbour_ids if key]
        self._for_current.forget_waiting()
        self._for_neighbours.forget_waiting()
        self._for_current.run(partial(self.loader.load, row.entry), partial(self._show, neighbours))
        self._engine.analyse_first([row.entry, *neighbours])

    def _show(self, neighbours: list[Entry], loaded: LoadedEye) -> None:
        self._session.show(loaded)
        if (loaded.replaced or loaded.transient) and loaded.entry not in self._rescanned_for:
            self._rescanned_for.add(loaded.entry)
            self._engine.analyse()  # its scan finds a photo that has been moved or replaced
        if loaded.transient:
            self._retry.start()
        for entry in neighbours:
            self._for_neighbours.run(partial(self._read_ahead, entry))

    def _read_ahead(self, entry: Entry) -> None:
        with suppress(FundusError):  # it is reported when its turn comes
            self.loader.pyramid(entry)
