"""The window's engine. It runs in a process of its own, because loading torch would stall the window."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import Enum, auto
from multiprocessing.connection import Connection
from typing import TYPE_CHECKING, NamedTuple

from fundus_viewer.anatomy.analysis import Analysis
from fundus_viewer.anatomy.outline import Box, Point
from fundus_viewer.errors import FundusError
from fundus_viewer.progress import Progress
from fundus_viewer.study.backups import back_up
from fundus_viewer.study.entries import Entry
from fundus_viewer.study.folders import Folder
from fundus_viewer.study.storage.database import StudyUnavailable
from fundus_viewer.study.store import Study
from fundus_viewer.workflows.analyse import Analyzers, Backlog, refresh_folder, work_through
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
    places: list[tuple[str, str]]  # as entries give them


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
    key: str
    analysis: Analysis


class DeviceChosen(NamedTuple):
    label: str


class Problem(NamedTuple):
    message: str


class Engine:
    def __init__(self, folder: Folder, device: str, requests: Connection, send: Callable[[object], None]) -> None:
        self._folder, self._requests, self._send = folder, requests, send
        self._analyzers = Analyzers(device)
        self._backlogs: dict[str, Backlog] = {}  # by the study's home
        self._first: list[tuple[str, str]] = []
        self._is_due, self._is_cancelled, self._is_fresh = True, False, True
        self._should_retry = False  # after an error that may pass
        self._problems: set[str] = set()

    def run(self) -> None:
        while True:
            with self._reporting_problems():
                if self._is_due:
                    self._analyse()
                elif self._requests.poll(TRANSIENT_ERROR_SECONDS if self._should_retry else BACKUP_SECONDS):
                    self._obey()
                else:
                    self._is_due = self._should_retry and not self._is_cancelled
                    self._back_up()

    @contextmanager
    def _reporting_problems(self) -> Iterator[None]:
        try:
            yield
        except FundusError as error:
            self._should_retry |= isinstance(error, StudyUnavailable)
            if str(error) not in self._problems:  # not again at each retry
                self._problems.add(str(error))
                self._send(Problem(str(error)))

    def _analyzer_of(self, study: Study) -> "Analyzer":
        model = study_model(study)
        if not self._analyzers.has_loaded(model):
            self._send(Progress("Loading the model", 0, 0))
            self._send(DeviceChosen(self._analyzers.of(model).device.label))
        return self._analyzers.of(model)

    def _analyse(self) -> None:
        self._is_due = self._should_retry = False
        try:
            self._rescan()
            while waiting := [home for home, backlog in self._backlogs.items() if backlog]:
                home = next((home for home, _ in self._first if home in waiting), waiting[0])
                self._work_through(self._folder.by_home[home], self._backlogs[home])
            self._back_up()
        finally:
            self._backlogs = {}
            self._send(State.IDLE)

    def _rescan(self) -> None:
        before = self._folder
        if not self._is_fresh:
            self._folder = before.reopened()
        self._is_fresh = False
        if refresh_folder(self._folder, self._send) or self._folder != before:
            self._send(State.RESCANNED)
        for study in self._folder.studies:
            with self._reporting_problems():  # one study's missing model does not hold up the others
                self._backlogs[study.home] = Backlog(study, study_model(study))
        self._prefer()

    def _work_through(self, study: Study, backlog: Backlog) -> None:
        analyzer = self._analyzer_of(study)
        self._obey()
        backed_up = time.monotonic()
        for entries in work_through(study, backlog, analyzer, self._send):
            self._send(Analysed(entries))
            if any(not entry.tried for entry in entries):
                self._should_retry = True
            self._obey()
            if time.monotonic() - backed_up > BACKUP_SECONDS:
                self._back_up()
                backed_up = time.monotonic()
        self._send(DeviceChosen(analyzer.device.label))  # it may have moved to the CPU

    def _back_up(self) -> None:
        for study in self._folder.studies:
            back_up(study)

    def _prefer(self) -> None:
        for home, backlog in self._backlogs.items():
            backlog.prefer([path for its_home, path in self._first if its_home == home])

    def _obey(self) -> None:
        while self._requests.poll():
            request: Request = self._requests.recv()
            match request:
                case AnalyseFirst(places):
                    self._first = places
                    self._prefer()
                case OutlineAt():
                    self._send(self._outline_at(request))
                    if not self._backlogs:
                        self._send(State.IDLE)
                case Order():
                    self._is_due, self._is_cancelled = request is Order.START, request is Order.CANCEL
                    self._problems.clear()
                    for backlog in self._backlogs.values():
                        backlog.clear()

    def _outline_at(self, request: OutlineAt) -> OutlinedAt | Problem:
        try:
            study = self._folder.study_of(request.entry)
            photo = study.read_photo(request.entry)
            analysis = self._analyzer_of(study).analyse_at(photo, request.region, request.point)
            return OutlinedAt(request.entry.key, analysis)
        except FundusError as error:
            return Problem(f"{request.entry.path}: {error}")


def serve(folder: Folder, device: str, *, requests: Connection, report: Callable[[object], None]) -> None:
    Engine(folder, device, requests, report).run()
