"""An open study as the window holds it: the session, and the threads and processes that feed it."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from PySide6.QtCore import QObject, Signal

from fundus_viewer.gui.background.engine_client import EngineClient
from fundus_viewer.gui.background.eye_fetcher import EyeFetcher
from fundus_viewer.gui.background.jobs import Job
from fundus_viewer.gui.background.restyler import Restyler
from fundus_viewer.gui.background.threads import Worker
from fundus_viewer.logs import explained
from fundus_viewer.review.saver import Saver
from fundus_viewer.review.session import Session, last_eye_key
from fundus_viewer.review.snapshot import Snapshot
from fundus_viewer.study.opening import open_study
from fundus_viewer.study.outbox import Outbox
from fundus_viewer.study.store import Study
from fundus_viewer.workflows.child import ChildProcess, with_saved_edits

FIRST_ROWS = 200


class OpenedFolder(NamedTuple):
    """What a controller starts from. Reading it takes the disk, so that is done on a thread."""

    study: Study
    outbox: Outbox
    snapshot: Snapshot  # of the first rows only, so that a photo is on screen before a long list is read
    last_eye: str | None

    @classmethod
    def read(cls, folder: Path, study_file: Path | None, grader: str) -> "OpenedFolder":
        study = open_study(folder, study_file)
        entries, last = study.entries(FIRST_ROWS), study.entry(study.get(last_eye_key(grader), ""))
        if last and last.path.startswith(study.scope) and last not in entries:
            entries.append(last)
        snapshot = Snapshot(study, grader, is_lead=False, only=entries)
        return cls(study, Outbox(study), snapshot, last.id if last else None)


class StudyController(QObject):
    noticed = Signal(str)  # for the status bar
    failed = Signal(str)
    trouble_saving = Signal(str)  # empty once it is over

    def __init__(self, parent: QObject, opened: OpenedFolder, device: str) -> None:
        super().__init__(parent)
        self.study, self.device = opened.study, device
        self.grader, self.is_lead = opened.snapshot.perspective.viewer.grader, False
        self.session = Session(self.study, opened.snapshot, Saver(self.study, opened.outbox, self.trouble_saving.emit))
        self.engine = EngineClient(self, self.session, device)
        self.engine.noticed.connect(self.noticed)
        self.engine.failed.connect(self.failed)
        self.engine.rescanned.connect(self.reload)
        self.fetcher, self.worker = EyeFetcher(self, self.session, self.engine), Worker(self)
        self.fetcher.failed.connect(self._report_error)
        self.worker.failed.connect(self._report_error)
        self._restyler = Restyler(self, self.session.listing)
        self._restyler.failed.connect(self._report_error)
        self._jobs: list[Job] = []
        self.session.go_to(opened.last_eye)
        if self.session.current is None:
            self.session.step(1)
        if len(opened.snapshot.rows) >= FIRST_ROWS:
            self.fetcher.after_current_eye(self.reload)

    def reload(self) -> None:
        self.worker.run(partial(Snapshot, self.study, self.grader, self.is_lead), self._take_snapshot)

    def reload_and_analyse(self) -> None:
        self.reload()
        self.engine.analyse()

    def change_grader(self, grader: str) -> None:
        self.grader, self.is_lead = grader, False
        self.session.change_grader(grader)
        self.reload()

    def toggle_lead(self) -> None:
        self.is_lead = not self.is_lead
        self.reload()

    def change_study(self, change: Callable[[], object]) -> None:
        """Write something other than a grading, then show and analyse what follows from it."""
        self.worker.run(change, lambda _: self.engine.analyse())
        self.reload()

    def start_job(self, work: Callable[..., Any], *arguments: Any) -> Job:
        """Run `work(study, *arguments)` in a process of its own, on a study that holds every edit so far."""
        job = Job(self, ChildProcess(with_saved_edits, work, self.study, *arguments))
        self._jobs.append(job)
        job.start()
        return job

    def close(self) -> None:
        self.fetcher.close()
        self._restyler.close()
        self.engine.close()
        for job in self._jobs:
            job.stop()
        self.worker.close()
        self.session.saver.close()

    def _take_snapshot(self, snapshot: Snapshot) -> None:
        if snapshot.perspective.viewer.grader == self.grader:
            self.session.reload(snapshot)

    def _report_error(self, error: BaseException) -> None:
        self.failed.emit(explained(error))
