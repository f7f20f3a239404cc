"""The window's engine. It runs in a process of its own, because loading torch would stall the window."""

import time
from collections.abc import Callable
from enum import Enum, auto
from multiprocessing.connection import Connection
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from fundus_viewer.anatomy.analysis import Analysis
from fundus_viewer.anatomy.outline import Box, Point
from fundus_viewer.errors import FundusError
from fundus_viewer.progress import Progress
from fundus_viewer.study.backups import back_up
from fundus_viewer.study.entries import Entry
from fundus_viewer.study.storage.database import StudyUnavailable
from fundus_viewer.study.store import Study
from fundus_viewer.workflows.analyse import Backlog, load_analyzer, refresh, work_through
from fundus_viewer.workflows.models import study_model

if TYPE_CHECKING:
    from fundus_viewer.vision.pipeline.analyzer import Analyzer

BACKUP_SECONDS = 600
TRANSIENT_ERROR_SECONDS = 20


# What the window asks for.


class Order(Enum):
    START = auto()
    CANCEL = auto()


class AnalyseFirst(NamedTuple):
    paths: list[str]


class OutlineAt(NamedTuple):
    entry: Entry
    region: Box
    point: Point


Request = Order | AnalyseFirst | OutlineAt


# What the engine reports, besides progress.


class State(Enum):
    RESCANNED = auto()
    IDLE = auto()


class Analysed(NamedTuple):
    entries: list[Entry]


class OutlinedAt(NamedTuple):
    entry_id: str
    analysis: Analysis


class DeviceChosen(NamedTuple):
    label: str


class Problem(NamedTuple):
    message: str


class Engine:
    def __init__(self, study: Study, device: str, requests: Connection, send: Callable[[object], None]) -> None:
        self._study, self._device, self._requests, self._send = study, device, requests, send
        self._model: Path | None = None
        self._analyzer: Analyzer | None = None
        self._backlog: Backlog | None = None
        self._first_paths: list[str] = []
        self._is_due, self._is_cancelled = True, False
        self._should_retry = False  # after an error that may pass
        self._last_problem = ""

    def run(self) -> None:
        while True:
            try:
                if self._is_due:
                    self._analyse()
                elif self._requests.poll(TRANSIENT_ERROR_SECONDS if self._should_retry else BACKUP_SECONDS):
                    self._obey()
                else:
                    self._is_due = self._should_retry and not self._is_cancelled
                    back_up(self._study)
            except FundusError as error:
                self._should_retry = isinstance(error, StudyUnavailable)
                if str(error) != self._last_problem:  # not again at each retry
                    self._last_problem = str(error)
                    self._send(Problem(str(error)))

    def _active_analyzer(self) -> "Analyzer":
        model = study_model(self._study)
        if self._analyzer is None or model != self._model:
            self._send(Progress("Loading the model", 0, 0))
            self._analyzer, self._model = load_analyzer(model, self._device), model
            self._send(DeviceChosen(self._analyzer.device.label))
        return self._analyzer

    def _analyse(self) -> None:
        self._is_due = self._should_retry = False
        try:
            if refresh(self._study, self._send):
                self._send(State.RESCANNED)
            self._backlog = Backlog(self._study, study_model(self._study))
            if self._backlog:
                self._work_through(self._backlog)
            back_up(self._study)
        finally:
            self._send(State.IDLE)

    def _work_through(self, backlog: Backlog) -> None:
        analyzer = self._active_analyzer()
        backlog.prefer(self._first_paths)
        self._obey()
        backed_up = time.monotonic()
        for entries in work_through(self._study, backlog, analyzer, self._send):
            self._send(Analysed(entries))
            if any(not entry.tried for entry in entries):
                self._should_retry = True
            self._obey()
            if time.monotonic() - backed_up > BACKUP_SECONDS:
                back_up(self._study)
                backed_up = time.monotonic()
        self._send(DeviceChosen(analyzer.device.label))  # it may have moved to the CPU

    def _obey(self) -> None:
        while self._requests.poll():
            request: Request = self._requests.recv()
            match request:
                case AnalyseFirst(paths):
                    self._first_paths = paths
                    if self._backlog:
                        self._backlog.prefer(paths)
                case OutlineAt():
                    self._send(self._outline_at(request))
                    if not self._backlog:
                        self._send(State.IDLE)
                case Order():
                    self._is_due, self._is_cancelled = request is Order.START, request is Order.CANCEL
                    self._last_problem = ""
                    if self._backlog:
                        self._backlog.clear()

    def _outline_at(self, request: OutlineAt) -> OutlinedAt | Problem:
        try:
            photo = self._study.read_photo(request.entry)
            return OutlinedAt(
                request.entry.id, self._active_analyzer().analyse_at(photo, request.region, request.point)
            )
        except FundusError as error:
            return Problem(f"{request.entry.path}: {error}")


def serve(study: Study, device: str, *, requests: Connection, report: Callable[[object], None]) -> None:
    Engine(study, device, requests, report).run()
