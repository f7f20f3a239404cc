"""An open study as the window holds it: the session, and the threads and processes that feed it."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from PySide6.QtCore import QObject, QTimer, Signal

from fundus_viewer.anatomy.outline import Box, Point
from fundus_viewer.errors import FundusError
from fundus_viewer.gui.workers import Background, Job
from fundus_viewer.progress import Progress
from fundus_viewer.review.listing import Snapshot
from fundus_viewer.review.saver import Saver
from fundus_viewer.review.session import Session, place_key
from fundus_viewer.review.sheets import Sheet, Sheets
from fundus_viewer.study.locating import open_study
from fundus_viewer.study.outbox import Outbox
from fundus_viewer.study.records import Entry
from fundus_viewer.study.store import Study
from fundus_viewer.workflows import engine
from fundus_viewer.workflows.child import Child, Notice, with_saved_edits

FIRST_ROWS = 200
RETRY_MILLISECONDS = 3000


class Opened(NamedTuple):
    study: Study
    outbox: Outbox
    snapshot: Snapshot  # of the first rows only, so that a photo is on screen before a long list is read
    place: str | None


def open_folder(folder: Path, study_file: Path | None, grader: str) -> Opened:
    study = open_study(folder, study_file)
    entries, place = study.entries(FIRST_ROWS), study.entry(study.get(place_key(grader), ""))
    if place and place.path.startswith(study.scope) and place not in entries:
        entries.append(place)
    return Opened(study, Outbox(study), Snapshot.read(study, grader, False, entries), place.id if place else None)


class Link(QObject):
    progressed = Signal(object)  # a Progress, or None when the engine is idle
    device_chosen = Signal(str)
    noticed = Signal(str)
    failed = Signal(str)
    trouble_saving = Signal(str)

    def __init__(self, parent: QObject, opened: Opened, device: str) -> None:
        super().__init__(parent)
        self.study, self.device, self.grader, self.lead = opened.study, device, opened.snapshot.viewer.grader, False
        self.sheets = Sheets(self.study)
        self.session = Session(self.study, opened.snapshot, Saver(self.study, opened.outbox, self.trouble_saving.emit))
        self.background, self._front, self._ahead = Background(self), Background(self), Background(self)
        for worker in (self.background, self._front, self._ahead):
            worker.failed.connect(self.failed)
        self._jobs: list[Job] = []
        self._looked_for: set[Entry] = set()
        self._retry = QTimer(self, singleShot=True, interval=RETRY_MILLISECONDS)
        self._retry.timeout.connect(self._fetch)
        self._start_engine()
        self.session.moved.connect(self._fetch)
        self.session.go_to(opened.place)
        if self.session.current is None:
            self.session.step(1)
        if len(opened.snapshot.rows) >= FIRST_ROWS:
            self._front.run(lambda: None, lambda _: self.reload())  # after the first photo

    def reload(self) -> None:
        self.background.run(partial(Snapshot.read, self.study, self.grader, self.lead), self._take_snapshot)

    def change_grader(self, grader: str) -> None:
        self.grader, self.lead = grader, False
        self.session.change_grader(grader)
        self.reload()

    def change_study(self, change: Callable[[], object]) -> None:
        """Write something other than a grading, then show and analyse what follows from it."""
        self.background.run(change, lambda _: self.analyse())
        self.reload()

    def analyse(self) -> None:
        if self._engine.isFinished():
            self._start_engine()
        else:
            self._engine.child.send(engine.START)

    def cancel_analysis(self) -> None:
        self._engine.child.send(engine.CANCEL)

    def outline_at(self, point: Point) -> None:
        if work := self.session.work:
            whole = Box(0, 0, work.entry.width, work.entry.height)
            region = work.sheet.analysis.region if work.sheet.analysis else whole
            self._engine.child.send(engine.Pointed(work.entry, region if region.contains(point) else whole, point))
            self.noticed.emit("Outlining the disc there…")

    def start_job(self, work: Callable[..., Any], *arguments: Any) -> Job:
        """Run `work(study, *arguments)` in a process of its own, on a study that holds every edit so far."""
        return self._started(Child(with_saved_edits, work, self.study, *arguments))

    def close(self) -> None:
        self._retry.stop()
        for job in self._jobs:
            job.stop()
        for worker in (self.background, self._front, self._ahead):
            worker.close()
        self.session.saver.close()

    def _started(self, child: Child) -> Job:
        self._jobs.append(job := Job(self, child))
        job.start()
        return job

    def _start_engine(self) -> None:
        self._engine = self._started(Child(engine.serve, self.study, self.device, listens=True))
        self._engine.reported.connect(self._hear)
        self._engine.failed.connect(self._engine_died)

    def _engine_died(self, message: str) -> None:
        self.progressed.emit(None)
        self.failed.emit(f"The analysis has stopped; F5 starts it again. {message}")

    def _hear(self, message: object) -> None:
        match message:
            case engine.Analysed(entries):
                self.session.take_analysed([entry for entry in entries if entry.path.startswith(self.study.scope)])
            case Progress():
                self.progressed.emit(message)
            case engine.IDLE:
                self.progressed.emit(None)
            case engine.RESCANNED:
                self.reload()
            case engine.DeviceChosen(name):
                self.device_chosen.emit(name)
            case engine.Pointed(entry, analysis=analysis) if analysis:
                self.session.take_pointed(entry.id, analysis)
                self.noticed.emit("" if analysis.outlines else f"No outline there: {analysis.reason}. W draws one.")
            case engine.Problem(text):
                self.failed.emit(text)
            case Notice(text):
                self.noticed.emit(text)

    def _take_snapshot(self, snapshot: Snapshot) -> None:
        if snapshot.viewer.grader == self.grader:
            self.session.reload(snapshot)

    def _fetch(self) -> None:
        if (row := self.session.row) is None:
            return
        listing = self.session.listing
        nearby = [listing.rows[key].entry for by in (1, 2, -1) if (key := listing.neighbour(row.id, by))]
        self._front.forget_waiting()
        self._ahead.forget_waiting()
        self._front.run(partial(self.sheets.fetch, row.entry), partial(self._show, nearby))
        self._engine.child.send(engine.Focus([entry.path for entry in (row.entry, *nearby)]))

    def _show(self, nearby: list[Entry], sheet: Sheet) -> None:
        self.session.show(sheet)
        if (sheet.replaced or sheet.passing) and sheet.entry not in self._looked_for:
            self._looked_for.add(sheet.entry)
            self.analyse()  # its scan finds a photo that has been moved or replaced
        if sheet.passing:
            self._retry.start()
        for entry in nearby:
            self._ahead.run(partial(self._fetch_ahead, entry))

    def _fetch_ahead(self, entry: Entry) -> None:
        with suppress(FundusError):  # it is reported when its turn comes
            self.sheets.pyramid(entry)
