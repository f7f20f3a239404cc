"""Saving each gesture at once, without ever waiting for the study."""

import threading
import time
from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from fundus_viewer.errors import FundusError
from fundus_viewer.logs import explained
from fundus_viewer.study.outbox import Edit, Outbox
from fundus_viewer.study.revisions import Revision
from fundus_viewer.study.store import Study

RETRY_SECONDS = 2.0
_AT_RISK = "Your last edits could not be saved anywhere. Keep this window open and free some disk space."
_WAITING = "Your edits are kept on this computer, and will be written to the study when it is back."


@dataclass(eq=False)
class _Post:
    """One gesture's edits."""

    outbox: Outbox
    edits: Sequence[Edit]
    then: Callable[[], object] | None
    is_on_disk: bool = False

    def put(self) -> None:
        if not self.is_on_disk:
            with suppress(FundusError):
                self.outbox.put(self.edits)
                self.is_on_disk = True


class Saver:
    """An edit goes to the local outbox before `save` returns; a thread then takes it to the study.

    `on_trouble` is called from that thread with a message, and with an empty one when all is well again.
    """

    def __init__(self, on_trouble: Callable[[str], None]) -> None:
        self._on_trouble = on_trouble
        self._lock = threading.Lock()
        self._unconfirmed: list[_Post] = []
        self._confirmed: deque[tuple[float, _Post]] = deque(maxlen=2000)
        self._properties: dict[Study, dict[str, str]] = defaultdict(dict)
        self._wake, self._closing = threading.Event(), False
        self._thread = threading.Thread(target=self._work, name="saver", daemon=True)
        self._thread.start()

    @property
    def at_risk(self) -> bool:
        """Whether closing now would lose an edit, because neither disk has taken it."""
        with self._lock:
            return not all(post.is_on_disk for post in self._unconfirmed)

    def unseen_since(self, moment: float) -> dict[str, list[Revision]]:
        """By their entry's key, the revisions that a read which began at that monotonic time may lack."""
        with self._lock:
            posts = [post for written, post in self._confirmed if written >= moment] + self._unconfirmed
        unseen = defaultdict(list)
        for post in posts:
            for edit in post.edits:
                if isinstance(edit, Revision):
                    unseen[post.outbox.study.home + edit.entry].append(edit)
        return unseen

    def save(self, outbox: Outbox, edits: Sequence[Edit], then: Callable[[], object] | None = None) -> None:
        """`then` is called from the thread, once the study has them."""
        post = _Post(outbox, edits, then)
        post.put()
        with self._lock:
            self._unconfirmed.append(post)
        self._wake.set()

    def remember(self, study: Study, name: str, value: str) -> None:
        """Set a property of the study that is a convenience, not work: if that fails, it is dropped."""
        with self._lock:
            self._properties[study][name] = value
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
            before, trouble = trouble, self._deliver_all()
            if last_round:
                return
            if trouble != before:
                self._on_trouble(trouble)

    def _deliver_all(self) -> str:
        """Gives the trouble. One study that is away does not hold up another."""
        by_study = defaultdict(list)
        with self._lock:
            for post in self._unconfirmed:
                by_study[post.outbox.study.path].append(post)
            properties, self._properties = self._properties, defaultdict(dict)
        errors = [error for posts in by_study.values() if (error := self._deliver(posts))]
        if errors and self.at_risk:
            return f"{_AT_RISK} {errors[0]}"
        if errors:
            return f"{_WAITING} {errors[0]}"
        for study, values in properties.items():
            with suppress(Exception):
                study.set(**values)
        return ""

    def _deliver(self, posts: Sequence[_Post]) -> str:
        """No error may end this thread, since nothing would then be saved, and nobody told."""
        outbox = posts[0].outbox
        try:
            outbox.deliver(besides=[edit for post in posts if not post.is_on_disk for edit in post.edits])
            with self._lock:
                self._unconfirmed = [post for post in self._unconfirmed if post not in posts]
                self._confirmed.extend((time.monotonic(), post) for post in posts)
            for post in posts:
                if post.then:
                    post.then()
        except Exception as error:
            with suppress(Exception):
                for post in posts:
                    post.put()
                outbox.make_durable()
            return str(error) if isinstance(error, OSError) else explained(error).partition("\n")[0]
        return ""
