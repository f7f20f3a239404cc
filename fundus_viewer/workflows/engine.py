"""The window's engine. It runs in a process of its own, because loading torch would stall the window."""

import time
from collections.abc import Callable
from multiprocessing.connection import Connection
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from fundus_viewer.anatomy.analysis import Analysis
from fundus_viewer.anatomy.outline import Box, Point
from fundus_viewer.errors import FundusError
from fundus_viewer.photos.reading import ANALYSIS_SIDE, read_photo
from fundus_viewer.progress import Progress
from fundus_viewer.study.backups import back_up
from fundus_viewer.study.database import StudyUnavailable
from fundus_viewer.study.records import Entry
from fundus_viewer.study.store import Study
from fundus_viewer.workflows.analyse import Backlog, load_analyzer, refresh, study_model, work_through

if TYPE_CHECKING:
    from fundus_viewer.vision.pipeline import Analyzer

BACKUP_SECONDS = 600
PASSING_ERROR_SECONDS = 20


class Focus(NamedTuple):
    """Request: analyse these files first."""

    paths: list[str]


class Pointed(NamedTuple):
    """Request: outline the disc at this place. The answer is the same message with its analysis."""

    entry: Entry
    region: Box
    point: Point
    analysis: Analysis | None = None


class Analysed(NamedTuple):
    entries: list[Entry]


class DeviceChosen(NamedTuple):
    label: str


class Problem(NamedTuple):
    message: str


# Requests, then announcements, that carry nothing.
START, CANCEL = "start", "cancel"
RESCANNED, IDLE = "rescanned", "idle"


class Engine:
    def __init__(self, study: Study, device: str, requests: Connection, send: Callable[[object], None]) -> None:
        self._study, self._device, self._requests, self._send = study, device, requests, send
        self._loaded: tuple[Path, Analyzer] | None = None
        self._backlog: Backlog | None = None
        self._focus: list[str] = []
        self._due = self._may_run = True
        self._retry, self._told = False, ""

    def run(self) -> None:
        while True:
            try:
                if self._due:
                    self._analyse()
                elif self._requests.poll(PASSING_ERROR_SECONDS if self._retry else BACKUP_SECONDS):
                    self._obey()
                else:
                    self._due = self._retry and self._may_run
                    back_up(self._study)
            except FundusError as error:
                self._retry = isinstance(error, StudyUnavailable)
                if str(error) != self._told:  # not again at each retry
                    self._told = str(error)
                    self._send(Problem(self._told))

    def _analyzer(self) -> "Analyzer":
        model = study_model(self._study)
        if self._loaded is None or self._loaded[0] != model:
            self._send(Progress("Loading the model", 0, 0))
            self._loaded = model, load_analyzer(model, self._device)
            self._send(DeviceChosen(self._loaded[1].device.label))
        return self._loaded[1]

    def _analyse(self) -> None:
        self._due = self._retry = False
        try:
            if refresh(self._study, self._send):
                self._send(RESCANNED)
            backlog = self._backlog = Backlog(self._study, study_model(self._study))
            if backlog:
                analyzer = self._analyzer()
                backlog.prefer(self._focus)
                self._obey()
                backed_up = time.monotonic()
                for entries in work_through(self._study, backlog, analyzer, self._send):
                    self._send(Analysed(entries))
                    self._retry |= any(not entry.tried for entry in entries)
                    self._obey()
                    if time.monotonic() - backed_up > BACKUP_SECONDS:
                        back_up(self._study)
                        backed_up = time.monotonic()
                self._send(DeviceChosen(analyzer.device.label))
            back_up(self._study)
        finally:
            self._send(IDLE)

    def _obey(self) -> None:
        while self._requests.poll():
            request = self._requests.recv()
            if isinstance(request, Focus):
                self._focus = request.paths
                if self._backlog:
                    self._backlog.prefer(request.paths)
            elif isinstance(request, Pointed):
                self._send(self._outline_at(request))
                if not self._backlog:
                    self._send(IDLE)
            else:
                self._due = self._may_run = request == START
                self._told = ""
                if self._backlog:
                    self._backlog.clear()

    def _outline_at(self, request: Pointed) -> Pointed | Problem:
        try:
            photo = read_photo(self._study.photo_path(request.entry), ANALYSIS_SIDE)
            return request._replace(analysis=self._analyzer().analyse_at(photo, request.region, request.point))
        except FundusError as error:
            return Problem(f"{request.entry.path}: {error}")


def serve(study: Study, device: str, *, requests: Connection, report: Callable[[object], None]) -> None:
    Engine(study, device, requests, report).run()
