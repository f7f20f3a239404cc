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
from fundus_viewer.logs import collected_warnings, explained
from fundus_viewer.review.saver import Saver
from fundus_viewer.review.session import Session, last_eye_place
from fundus_viewer.review.snapshot import Snapshot
from fundus_viewer.study.entries import Entry
from fundus_viewer.study.folders import Folder, open_folder
from fundus_viewer.study.store import Study
from fundus_viewer.workflows.child import ChildProcess, with_saved_edits

FIRST_ROWS = 200


class OpenedFolder(NamedTuple):
    """What a controller starts from. Reading it takes the disk, so that is done on a thread."""

    snapshot: Snapshot  # of the first rows only, so that a photo is on screen before a long list is read
    last_eye: str | None
    notices: list[str]

    @classmethod
    def read(cls, path: Path, study_file: Path | None, grader: str) -> "OpenedFolder":
        with collected_warnings() as notices:
            folder = open_folder(path, study_file)
        entries: list[Entry] = []
        for study in folder.studies:
            entries += study.entries(max(FIRST_ROWS - len(entries), 0))
        keeper, name = last_eye_place(folder, grader)
        last = folder.entry(keeper.get(name, ""))
        if last and last not in entries:
            entries.append(last)
        return cls(Snapshot(folder, grader, is_lead=False, only=entries), last.key if last else None, notices)


class StudyController(QObject):
    noticed = Signal(str)  # for the status bar
    failed = Signal(str)
    trouble_saving = Signal(str)  # empty once it is over
    retraining = Signal(bool)  # whether a run is under way
    joined = Signal()  # the folder has to be opened anew
    _settings_saved = Signal()

    def __init__(self, parent: QObject, opened: OpenedFolder, device: str) -> None:
        super().__init__(parent)
        self.device, self.grader, self.is_lead = device, opened.snapshot.grader, False
        self.session = Session(opened.snapshot, Saver(self.trouble_saving.emit))
        self._settings_saved.connect(self.reload_and_analyse)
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
        if len(opened.snapshot.rows) >= FIRST_ROWS or any(study.nested for study in self.folder.studies):
            self.fetcher.after_current_eye(self.reload)

    @property
    def folder(self) -> Folder:
        return self.session.folder

    @property
    def study(self) -> Study:
        """That of the eye on screen."""
        return self.session.study

    @property
    def masked_as(self) -> str | None:
        """The grader whose restrictions an export keeps to."""
        return None if self.is_lead else self.grader

    def reload(self) -> None:
        self.worker.run(partial(_read_again, self.folder, self.grader, self.is_lead), self._take_snapshot)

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

    def change_settings(self, study: Study, values: dict[str, Any]) -> None:
        self.session.change_settings(study, values, then=self._settings_saved.emit)

    def change_study(self, change: Callable[[], object]) -> None:
        """Write something other than a grading, then show and analyse what follows from it."""
        self.worker.run(change, lambda _: self.engine.analyse())
        self.reload()

    def start_job(self, work: Callable[..., Any], *arguments: Any) -> Job:
        """Run `work(*arguments)` in a process of its own, once the studies hold every edit so far."""
        job = Job(self, ChildProcess(with_saved_edits, work, self.folder, *arguments))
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

    def _take_snapshot(self, read: tuple[Snapshot, list[str]]) -> None:
        snapshot, notices = read
        if notices:
            self.failed.emit("\n".join(notices))
        if snapshot.grader == self.grader:
            self.session.reload(snapshot)

    def _report_error(self, error: BaseException) -> None:
        self.failed.emit(explained(error))


def _read_again(folder: Folder, grader: str, is_lead: bool) -> tuple[Snapshot, list[str]]:
    with collected_warnings() as notices:
        folder = folder.reopened()
    return Snapshot(folder, grader, is_lead), notices
