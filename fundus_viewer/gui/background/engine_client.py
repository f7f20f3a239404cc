"""The window's end of the analysis process, `workflows.engine`."""

from PySide6.QtCore import QObject, Signal

from fundus_viewer.anatomy.outline import Box, Point
from fundus_viewer.gui.background.jobs import Job
from fundus_viewer.progress import Progress
from fundus_viewer.review import decisions
from fundus_viewer.review.session import Session
from fundus_viewer.study.entries import Entry
from fundus_viewer.workflows import engine
from fundus_viewer.workflows.child import ChildProcess, Notice


class EngineClient(QObject):
    progressed = Signal(object)  # a Progress, or None when the engine is idle
    device_chosen = Signal(str)
    rescanned = Signal()
    noticed = Signal(str)
    failed = Signal(str)

    def __init__(self, parent: QObject, session: Session, device: str) -> None:
        super().__init__(parent)
        self._session, self._device = session, device
        self._job = self._started()

    def analyse(self) -> None:
        """Look for new photos, and analyse them."""
        if self._job.isFinished():
            self._job = self._started()
        else:
            self._send(engine.Order.START)

    def cancel(self) -> None:
        self._send(engine.Order.CANCEL)

    def analyse_first(self, entries: list[Entry]) -> None:
        self._send(engine.AnalyseFirst([entry.place for entry in entries]))

    def outline_at(self, point: Point) -> None:
        if shown := self._session.shown:
            analysis, whole = shown.loaded.analysis, Box(0, 0, shown.entry.width, shown.entry.height)
            region = analysis.region if analysis and analysis.region.contains(point) else whole
            self._send(engine.OutlineAt(shown.entry, region, point))
            self.noticed.emit("Outlining the disc there…")

    def close(self) -> None:
        self._job.stop()

    def _send(self, request: engine.Request) -> None:
        self._job.process.send(request)

    def _started(self) -> Job:
        job = Job(self, ChildProcess(engine.serve, self._session.folder, self._device, listens=True))
        job.reported.connect(self._hear)
        job.failed.connect(self._died)
        job.start()
        return job

    def _died(self, message: str) -> None:
        self.progressed.emit(None)
        self.failed.emit(f"The analysis has stopped; F5 starts it again. {message}")

    def _hear(self, message: object) -> None:
        session = self._session
        match message:
            case engine.Analysed(entries):
                session.take_analysed(entries)
            case Progress():
                self.progressed.emit(message)
            case engine.State.IDLE:
                self.progressed.emit(None)
            case engine.State.RESCANNED:
                self.rescanned.emit()
            case engine.DeviceChosen(name):
                self.device_chosen.emit(name)
            case engine.OutlinedAt(key, analysis):
                if key == session.current:
                    session.decide(decisions.take_pointed, analysis)
                self.noticed.emit("" if analysis.marks else f"No outline there: {analysis.reason}. W draws one.")
            case engine.Problem(text):
                self.failed.emit(text)
            case Notice(text):
                self.noticed.emit(text)
