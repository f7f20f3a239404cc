"""An open folder. Each of its photos belongs to the nearest study above that photo."""

from dataclasses import dataclass, replace
from pathlib import Path

from fundus_viewer.errors import FundusError, NeedsRestore
from fundus_viewer.photos.scanning import scan
from fundus_viewer.study import locating
from fundus_viewer.study.backups import list_backups
from fundus_viewer.study.entries import Entry, name_order
from fundus_viewer.study.opening import opened
from fundus_viewer.study.perspective import SEES_ALL, Viewer
from fundus_viewer.study.rows import Row, load_rows
from fundus_viewer.study.storage.database import StudyUnavailable
from fundus_viewer.study.store import Study


@dataclass(frozen=True)
class Folder:
    path: Path
    study_file: Path | None  # as it was named
    own: Study  # it need not exist while all photos belong to subfolders' studies
    by_home: dict[str, Study]

    @property
    def studies(self) -> list[Study]:
        return list(self.by_home.values())

    @property
    def subfolder_studies(self) -> list[Study]:
        return [study for study in self.studies if study.home]

    def study_of(self, entry: Entry) -> Study:
        if entry.home not in self.by_home:
            raise StudyUnavailable(f"The folder {self.path / entry.home}, or its study, is gone.")
        return self.by_home[entry.home]

    def entry(self, key: str) -> Entry | None:
        subfolder, slash, entry_id = key.rpartition("/")
        study = self.by_home.get(subfolder + slash)
        entry = study.entry(entry_id) if study else None
        return entry if entry and self.lists(entry) else None

    def lists(self, entry: Entry) -> bool:
        return entry.home in self.by_home and entry.path.startswith(self.study_of(entry).scope)

    def rows(self, grader: str | None = None) -> list[Row]:
        """In the order of the file names, and each under its own study's settings. Without a grader, unmasked."""
        rows = [row for study in self.studies for row in load_rows(study, _viewer(study, grader))]
        return sorted(rows, key=lambda row: name_order(row.entry)) if self.subfolder_studies else rows

    def unmasked_for(self, grader: str | None) -> list[Study]:
        return [study for study in self.studies if not _viewer(study, grader).masked]

    def reopened(self) -> "Folder":
        """With the studies that have arrived or gone since. A share that is away must not get a new one."""
        if not any(study.path.exists() for study in self.studies):
            raise StudyUnavailable(f"The folder {self.path}, or its study, is gone.")
        return self if any(study.stand_in for study in self.studies) else open_folder(self.path, self.study_file)


def open_folder(path: Path, study_file: Path | None = None) -> Folder:
    own = locating.locate(path, study_file)
    others = None if study_file else locating.survey(own)
    own = replace(own, nested=others.nested if others else ())
    by_home = {}
    if not own.nested_in_folder or _exists(own) or (others and others.ours) or _has_photos(own):
        by_home[""] = own = opened(own, others)
    for subfolder in own.nested_in_folder:
        for study in _open_subfolder(own.folder / subfolder).studies:
            by_home[subfolder + study.home] = replace(study, home=subfolder + study.home)
    return Folder(own.folder, study_file, own, by_home)


def _viewer(study: Study, grader: str | None) -> Viewer:
    return SEES_ALL if grader is None else Viewer.in_study(study.settings(), grader, is_lead=False)


def _open_subfolder(path: Path) -> Folder:
    try:
        return open_folder(path)
    except NeedsRestore as error:  # it is not the study that restoring this folder would mend
        raise FundusError(f"{error} For FOLDER, name {path}.") from error


def _exists(study: Study) -> bool:
    return study.path.exists() or bool(list_backups(study))


def _has_photos(study: Study) -> bool:
    return any(scan(study.folder, study.nested_in_folder))
