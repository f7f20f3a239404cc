"""Where each kind of export goes."""

from dataclasses import dataclass
from pathlib import Path

from fundus_viewer.errors import FundusError
from fundus_viewer.photos.scanning import PHOTO_SUFFIXES
from fundus_viewer.study.folders import Folder
from fundus_viewer.workflows.named_files import named_files


@dataclass(frozen=True, kw_only=True)
class Targets:
    """None leaves a kind out."""

    csv: Path | None = None
    xlsx: Path | None = None
    gradings: Path | None = None
    audit: Path | None = None
    dictionary: Path | None = None
    coco: Path | None = None
    summary: Path | None = None
    masks: Path | None = None
    overlays: Path | None = None
    reports: Path | None = None
    dicom: Path | None = None
    key: Path | None = None  # asks for pseudonyms, and receives their key

    @property
    def files(self) -> list[Path]:
        return _resolved(self.csv, self.xlsx, self.gradings, self.audit, self.dictionary, self.coco, self.summary)

    @property
    def folders(self) -> list[Path]:
        return _resolved(self.masks, self.overlays, self.reports, self.dicom)

    def check(self, opened: Folder) -> None:
        """Refuse at once what would fail, or do harm, at the end of a long run."""
        for folder in self.folders:
            if folder.is_file():
                raise FundusError(f"{folder} is a file, but a folder is needed there.")
        studies = [study.path for study in opened.studies]
        files = self.files + _resolved(self.key)
        for file in files:
            if file.is_dir() or file in studies or file.name.lower().endswith(PHOTO_SUFFIXES):
                raise FundusError(f"{file} is a folder, a photo or the study. Name a file for the export.")
            if files.count(file) > 1:
                raise FundusError(f"{file} is named for two exports.")
        if self.key:
            self._check_for_sharing(self.key.resolve())

    def _check_for_sharing(self, key: Path) -> None:
        """Whoever shares an export shares the folder that it lies in."""
        if self.dicom:
            raise FundusError("DICOM exports carry the patient's identity, so they cannot go with pseudonyms.")
        shared = dict.fromkeys([*(file.parent for file in self.files), *self.folders])
        for folder in shared:
            if key.is_relative_to(folder):
                raise FundusError(f"The key {key} would lie inside the export, {folder}. Keep it somewhere else.")
        for folder in shared:
            if named := next(named_files(folder, replaced=self.files + self.folders), None):
                raise FundusError(
                    f"{folder} holds {named.relative_to(folder)}, which may name patients. "
                    "Export with pseudonyms into a folder of its own."
                )


def _resolved(*paths: Path | None) -> list[Path]:
    return [path.resolve() for path in paths if path]
