"""Running a workflow in a child process, which cannot stall or crash the window."""

import logging
import multiprocessing
import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

from fundus_viewer.logs import explained
from fundus_viewer.process_setup import set_up_process
from fundus_viewer.study.folders import Folder
from fundus_viewer.study.outbox import Outbox

log = logging.getLogger(__name__)


class Finished(NamedTuple):
    result: Any


class Failed(NamedTuple):
    message: str


class Notice(NamedTuple):
    message: str


class ChildProcess:
    """Calls `work(*arguments, report=...)`. With `listens`, it also gets `requests`, the far end of `send`."""

    def __init__(self, work: Callable[..., Any], *arguments: Any, listens: bool = False) -> None:
        context = multiprocessing.get_context("spawn")  # a fork would copy Qt's threads, and breaks CUDA
        self._messages, self._far_messages = context.Pipe(duplex=False)
        self._far_requests, self._requests = context.Pipe(duplex=False)
        requests = self._far_requests if listens else None
        self._process = context.Process(target=_run, args=(work, arguments, self._far_messages, requests))
        self._sender = ThreadPoolExecutor(1)
        self._stopped = False

    def messages(self) -> Iterator[object]:
        """Start it, and yield what it reports. The last is Finished or Failed, unless it is stopped."""
        self._process.start()
        self._far_messages.close()
        self._far_requests.close()
        try:
            while not self._stopped:
                message = self._messages.recv()
                yield message
                if isinstance(message, Finished | Failed):
                    return
        except (EOFError, OSError):
            self._process.join()
            if not self._stopped:
                code = self._process.exitcode
                yield Failed(f"The background process ended unexpectedly (code {code}), perhaps for lack of memory.")
        finally:
            self._process.kill()
            self._process.join()

    def send(self, request: object) -> None:
        """From a thread, since a busy child's pipe fills. If the child has died, `messages` says so."""
        self._sender.submit(self._requests.send, request)

    def stop(self) -> None:
        """Killing is safe: it writes only in transactions, and to files that are renamed when whole."""
        self._stopped = True
        self._sender.shutdown(wait=False, cancel_futures=True)
        if self._process.pid:
            self._process.kill()


def with_saved_edits(
    work: Callable[..., Any], folder: Folder, *arguments: Any, report: Callable[[object], None]
) -> Any:
    for study in folder.studies:
        Outbox(study).deliver()
    return work(*arguments, report=report)


class _Forward(logging.Handler):
    def __init__(self, send: Callable[[object], None]) -> None:
        super().__init__(logging.WARNING)
        self._send = send

    def emit(self, record: logging.LogRecord) -> None:
        self._send(Notice(record.getMessage()))


def _run(
    work: Callable[..., Any], arguments: tuple[Any, ...], messages: Connection, requests: Connection | None
) -> None:
    if hasattr(os, "nice"):
        os.nice(15)
    set_up_process()
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")  # spinning threads would take the window's core
    threading.Thread(target=_end_with_parent, daemon=True).start()
    lock = threading.Lock()

    def send(message: object) -> None:
        try:
            with lock:
                messages.send(message)
        except BrokenPipeError:  # the window has gone
            os._exit(1)

    logging.getLogger("fundus_viewer").addHandler(_Forward(send))
    if requests:
        work = partial(work, requests=requests)
    try:
        send(Finished(work(*arguments, report=send)))
    except Exception as error:
        send(Failed(explained(error)))


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)
