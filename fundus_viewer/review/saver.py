"""Saving each gesture at once, without ever waiting for the study."""

import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress

from fundus_viewer.errors import FundusError
from fundus_viewer.study.outbox import Outbox
from fundus_viewer.study.revisions import Revision
from fundus_viewer.study.store import Study

RETRY_SECONDS = 2.0


class Saver:
    """A revision goes to the local outbox before `save` returns; a thread then takes it to the study.

    `on_trouble` is called from that thread with a message, and with an empty one when all is well again.
    """

    def __init__(self, study: Study, outbox: Outbox, on_trouble: Callable[[str], None]) -> None:
        self._study, self._outbox, self._on_trouble = study, outbox, on_trouble
        self._lock = threading.Lock()
        self._unconfirmed: list[Revision] = []
        self._confirmed: deque[tuple[float, Revision]] = deque(maxlen=2000)
        self._only_in_memory: set[str] = set()
        self._properties: dict[str, str] = {}
        self._wake, self._closing = threading.Event(), False
        self._thread = threading.Thread(target=self._work, name="saver", daemon=True)
        self._thread.start()

    @property
    def at_risk(self) -> bool:
        """Whether closing now would lose an edit, because neither disk has taken it."""
        return bool(self._only_in_memory)

    def unseen_since(self, moment: float, entry_id: str | None = None) -> list[Revision]:
        """The revisions, of all entries or one, that a read which began at that monotonic time may lack."""
        with self._lock:
            unseen = [revision for written, revision in self._confirmed if written >= moment] + self._unconfirmed
        return [revision for revision in unseen if entry_id in (None, revision.entry)]

    def save(self, revisions: Sequence[Revision]) -> None:
        try:
            self._outbox.put(revisions)
            unwritten = set()
        except FundusError:
            unwritten = {revision.id for revision in revisions}
        with self._lock:
            self._unconfirmed += revisions
            self._only_in_memory |= unwritten
        self._wake.set()

    def remember(self, name: str, value: str) -> None:
        """Set a property of the study that is a convenience, not work: if that fails, it is dropped."""
        with self._lock:
            self._properties[name] = value
        self._wake.set()

    def close(self) -> None:
        self._closing = True
        self._wake.set()
        self._thread.join(1.5)  # what a hanging share has not taken by then stays in the outbox

    def _work(self) -> None:
        trouble = ""
        while True:
            self._wake.wait(RETRY_SECONDS if trouble else None)
            self._wake.clear()
            last_round = self._closing
            before, trouble = trouble, self._deliver()
            if last_round:
                return
            if trouble != before:
                self._on_trouble(trouble)

    def _deliver(self) -> str:
        with self._lock:
            revisions = list(self._unconfirmed)
            properties, self._properties = self._properties, {}
            unwritten = [revision for revision in revisions if revision.id in self._only_in_memory]
        try:
            if unwritten:
                self._study.append(unwritten)
                self._only_in_memory -= {revision.id for revision in unwritten}
            if revisions:
                self._outbox.deliver()
        except (FundusError, OSError) as error:
            with suppress(FundusError, OSError):
                if unwritten:
                    self._outbox.put(unwritten)
                    self._only_in_memory -= {revision.id for revision in unwritten}
                self._outbox.make_durable()
            if self.at_risk:
                return (
                    "Your last edits could not be saved anywhere. "
                    f"Keep this window open and free some disk space. {error}"
                )
            return f"Your edits are kept on this computer, and will be written to the study when it is back. {error}"
        with self._lock:
            del self._unconfirmed[: len(revisions)]
            self._confirmed.extend((time.monotonic(), revision) for revision in revisions)
        with suppress(FundusError):
            if properties:
                self._study.set(**properties)
        return ""
