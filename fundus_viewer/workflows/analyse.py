"""Analysing what is new in a study's folder."""

from collections import OrderedDict
from collections.abc import Container, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from fundus_viewer.progress import Progress, Reporter, silent
from fundus_viewer.study.backups import back_up
from fundus_viewer.study.entries import Entry, name_order
from fundus_viewer.study.folders import Folder
from fundus_viewer.study.issuers import read_missing_issuers
from fundus_viewer.study.results import store_results
from fundus_viewer.study.saved_again import keep_miniatures
from fundus_viewer.study.storage.database import StudyUnavailable
from fundus_viewer.study.store import Study
from fundus_viewer.study.syncing import sync
from fundus_viewer.vision.model_file import read_description, read_model
from fundus_viewer.workflows.models import study_model

if TYPE_CHECKING:
    from fundus_viewer.vision.pipeline.analyzer import Analyzer

LESSONS_FIRST = 40


def refresh(study: Study, report: Reporter = silent) -> bool:
    """Bring the study in line with its folder. True when anything changed."""
    with suppress(StudyUnavailable):  # a study that cannot be written is only slower to read
        study.cache_measurements()
    synced = sync(study, report)
    with suppress(StudyUnavailable):
        keep_miniatures(study)
        synced |= read_missing_issuers(study)
    return synced


def refresh_folder(folder: Folder, report: Reporter = silent) -> bool:
    changed = [refresh(study, report) for study in folder.studies]
    return any(changed)


def load_analyzer(model: Path, device: str) -> "Analyzer":
    from fundus_viewer.vision.device import choose_device
    from fundus_viewer.vision.pipeline.analyzer import Analyzer

    return Analyzer(read_model(model), choose_device(device))


class Analyzers:
    """Keeps the last one, since a folder's studies mostly have the same model."""

    def __init__(self, device: str) -> None:
        self._device = device
        self._last: Analyzer | None = None

    def has_loaded(self, model: Path) -> bool:
        return self._last is not None and self._last.model_id == read_description(model).id

    def of(self, model: Path) -> "Analyzer":
        if self._last is None or not self.has_loaded(model):
            self._last = load_analyzer(model, self._device)
        return self._last


class Backlog:
    """The files that a model has yet to see, in an order that can change while they are being taken."""

    def __init__(self, study: Study, model: Path) -> None:
        entries = study.backlog(read_description(model).id)
        never_analysed_first = sorted(entries, key=lambda entry: (entry.model != "", name_order(entry)))
        self._waiting = OrderedDict((entry.path, entry) for entry in never_analysed_first)
        self.total = len(self._waiting)
        self._first_of_all = [entry.path for entry in study.graded_but_unanalysed(LESSONS_FIRST)]
        self.prefer([])

    def __len__(self) -> int:
        return len(self._waiting)

    def __iter__(self) -> "Backlog":
        return self

    def __next__(self) -> Entry:
        if not self._waiting:
            raise StopIteration
        _, entry = self._waiting.popitem(last=False)
        return entry

    def prefer(self, paths: Sequence[str]) -> None:
        """Only imported gradings come sooner, since the eye on screen keeps the style that it arrives with."""
        for path in reversed([*self._first_of_all, *paths]):
            if path in self._waiting:
                self._waiting.move_to_end(path, last=False)

    def keep_only(self, paths: Container[str]) -> None:
        self._waiting = OrderedDict((path, entry) for path, entry in self._waiting.items() if path in paths)
        self.total = len(self._waiting)

    def clear(self) -> None:
        self._waiting.clear()


def work_through(study: Study, backlog: Backlog, analyzer: "Analyzer", report: Reporter) -> Iterator[list[Entry]]:
    """Analyse and store, batch by batch, and yield each batch's entries once they are safe."""
    from fundus_viewer.vision.batching import analyse_files

    done = 0
    for batch in analyse_files(analyzer, backlog, study.photo_path):
        stored = store_results(study, analyzer.model_id, batch)
        done += len(batch)
        report(Progress("Analysing", done, backlog.total))
        yield stored


def analyse_folder(folder: Folder, model: str | None = None, device: str = "auto", report: Reporter = silent) -> int:
    """Analyse what is new, and what another model analysed but nobody has reviewed. Counts the files."""
    models, analyzers, files = [study_model(study, model) for study in folder.studies], Analyzers(device), 0
    for study, path in zip(folder.studies, models, strict=True):
        refresh(study, report)
        if backlog := Backlog(study, path):
            for _ in work_through(study, backlog, analyzers.of(path), report):
                pass
        back_up(study)
        files += backlog.total
    return files


def analyse_entries(folder: Folder, entries: Sequence[Entry], device: str, report: Reporter) -> None:
    analyzers = Analyzers(device)
    for study in folder.studies:
        if paths := {entry.path for entry in entries if entry.home == study.home}:
            backlog = Backlog(study, model := study_model(study))
            backlog.keep_only(paths)
            for _ in work_through(study, backlog, analyzers.of(model), report):
                pass
