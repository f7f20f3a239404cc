"""Where each kind of export goes."""

from dataclasses import dataclass
from pathlib import Path

from fundus_viewer.errors import FundusError
from fundus_viewer.photos.scanning import PHOTO_SUFFIXES
from fundus_viewer.study.store import Study


@dataclass(frozen=True, kw_only=True)
class Targets:
    """None leaves a kind out."""

    csv: Path | None = None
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
        return _resolved(self.csv, self.gradings, self.audit, self.dictionary, self.coco, self.summary)

    @property
    def folders(self) -> list[Path]:
        return _resolved(self.masks, self.overlays, self.reports, self.dicom)

    def check(self, study: Study) -> None:
        """Refuse at once what would fail, or do harm, at the end of a long run."""
        for folder in self.folders:
            if folder.is_file():
                raise FundusError(f"{folder} is a file, but a folder is needed there.")
        files = self.files + _resolved(self.key)
        for file in files:
            if file.is_dir() or file == study.path or file.name.lower().endswith(PHOTO_SUFFIXES):
                raise FundusError(f"{file} is a folder, a photo or the study. Name a file for the export.")
            if files.count(file) > 1:
                raise FundusError(f"{file} is named for two exports.")
        if self.key and self.dicom:
            raise FundusError("DICOM exports carry the patient's identity, so they cannot go with pseudonyms.")
        if self.key and any(self.key.resolve().is_relative_to(folder) for folder in self.folders):
            raise FundusError(f"The key {self.key} would lie inside the export. Keep it somewhere else.")


def _resolved(*paths: Path | None) -> list[Path]:
    return [path.resolve() for path in paths if path]
