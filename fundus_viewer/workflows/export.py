"""Writing a study's reports, masks and other exports."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, fields
from pathlib import Path

import cv2
import numpy as np

from fundus_viewer.anatomy.analysis import Outlines
from fundus_viewer.anatomy.outline import Pixels
from fundus_viewer.errors import FundusError
from fundus_viewer.exchange import tables
from fundus_viewer.exchange.coco import write_coco
from fundus_viewer.exchange.columns import Context
from fundus_viewer.exchange.pictures import disc_box, draw_outlines, write_picture
from fundus_viewer.exchange.pseudonyms import Pseudonyms
from fundus_viewer.photos import scanning
from fundus_viewer.photos.field import find_fields
from fundus_viewer.photos.masks import render_mask, write_mask
from fundus_viewer.photos.photo import PhotoError
from fundus_viewer.photos.reading import ANALYSIS_SIDE, is_dicom, read_photo
from fundus_viewer.progress import Progress, Reporter, silent
from fundus_viewer.study.agreement import agreements
from fundus_viewer.study.patients import Patients, owner
from fundus_viewer.study.rows import Row, Viewer, load_rows, make_row, outlines_of
from fundus_viewer.study.store import Study

OVERLAY_SIDE = 640


@dataclass(frozen=True)
class Targets:
    """Where each kind of export goes; None leaves it out."""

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
    def shared(self) -> list[Path]:
        return [path.resolve() for field in fields(self) if field.name != "key" and (path := getattr(self, field.name))]

    def check(self, study: Study) -> None:
        """Refuse at once what would fail, or do harm, at the end of a long run."""
        folders = [self.masks, self.overlays, self.reports, self.dicom]
        files = [self.csv, self.gradings, self.audit, self.dictionary, self.coco, self.summary, self.key]
        for path in filter(None, folders):
            if path.is_file():
                raise FundusError(f"{path} is a file, but a folder is needed there.")
        named = [path.resolve() for path in files if path]
        for path in named:
            if path.is_dir() or path == study.path or path.name.lower().endswith(scanning.PHOTO_SUFFIXES):
                raise FundusError(f"{path} is a folder, a photo or the study. Name a file for the export.")
            if named.count(path) > 1:
                raise FundusError(f"{path} is named for two exports.")
        if self.key and self.dicom:
            raise FundusError("DICOM exports carry the patient's identity, so they cannot go with pseudonyms.")
        if self.key and any(self.key.resolve().is_relative_to(path) for path in self.shared):
            raise FundusError(f"The key {self.key} would lie inside the export. Keep it somewhere else.")


def export(
    study: Study, targets: Targets, viewer: Viewer | None = None, report: Reporter = silent
) -> tuple[list[Row], list[str]]:
    """Write the targets; give the rows, and a message for each eye that had to be left out of one."""
    targets.check(study)
    return _Export(study, targets, viewer, report).run()


def export_and_count(study: Study, targets: Targets, viewer: Viewer, report: Reporter) -> tuple[int, list[str]]:
    """For another process, which has no use for the rows."""
    rows, problems = export(study, targets, viewer, report)
    return len(rows), problems


class _Export:
    def __init__(self, study: Study, targets: Targets, viewer: Viewer | None, report: Reporter) -> None:
        self.study, self.targets, self.viewer, self.report = study, targets, viewer, report
        self.settings = study.settings()
        self.named_rows = self.rows = load_rows(study, viewer)
        self.pseudonyms = Pseudonyms(study.get("secret"), self.rows) if targets.key else None
        if self.pseudonyms:  # sorted anew, since the order of the names would give them away
            self.rows = sorted(map(self.pseudonyms.row, self.rows), key=lambda row: (row.file, row.entry.part))
        self.measured = [row for row in self.rows if row.shape]
        masks = {row.id: _file_name(row, scanning.MASK_SUFFIX) for row in self.measured} if targets.masks else {}
        self.context = Context(self.settings, Patients(self.rows), masks)
        self.problems: list[str] = []

    def run(self) -> tuple[list[Row], list[str]]:
        targets = self.targets
        if self.pseudonyms and targets.key:
            self.pseudonyms.write_key(targets.key)
        for stage, folder, write in (
            ("Writing masks", targets.masks, self._write_mask),
            ("Writing overlays", targets.overlays, self._write_overlay),
            ("Writing DICOM", targets.dicom, self._write_dicom),
        ):
            if folder:
                self._for_each_eye(stage, folder, write)
        if targets.reports:
            self._write_patient_reports(targets.reports)
        if targets.csv:
            tables.write_report(targets.csv, self.rows, self.context)
        if targets.gradings:
            tables.write_report(targets.gradings, self._gradings(), Context(self.settings, Patients([]), {}))
        if targets.audit:
            self._write_audit(targets.audit)
        if targets.dictionary:
            tables.write_dictionary(targets.dictionary)
        if targets.coco:
            write_coco(targets.coco, ((row, o) for row in self.measured if (o := outlines_of(self.study, row))))
        if targets.summary:
            from fundus_viewer.exchange.pdf import write_summary

            pairs = [] if self.viewer and self.viewer.masked else agreements(self.study)
            write_summary(
                targets.summary, "" if self.pseudonyms else self.study.folder.name, self.rows, self.context, pairs
            )
        return self.named_rows, self.problems

    def _for_each_eye(self, stage: str, folder: Path, write: Callable[[Path, Row, Outlines], None]) -> None:
        def one(row: Row) -> None:
            try:
                if outlines := outlines_of(self.study, row):
                    write(folder, row, outlines)
            except PhotoError as error:
                self.problems.append(f"{row.entry.path}: {error}")

        with ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as pool:
            for done, _ in enumerate(pool.map(one, self.measured), 1):
                self.report(Progress(stage, done, len(self.measured)))

    def _write_mask(self, folder: Path, row: Row, outlines: Outlines) -> None:
        write_mask(
            folder / self.context.masks[row.id], render_mask(outlines, row.entry.width, row.entry.height), row.status
        )

    def _write_overlay(self, folder: Path, row: Row, outlines: Outlines) -> None:
        write_picture(folder / _file_name(row, scanning.OVERLAY_SUFFIX), self._overlay(row, outlines))

    def _overlay(self, row: Row, outlines: Outlines) -> Pixels:
        photo = read_photo(self.study.photo_path(row.entry), ANALYSIS_SIDE)
        if photo.fingerprint != row.entry.fingerprint:
            raise PhotoError("the file now holds another picture")
        box = disc_box(outlines.disc)
        picture = photo.cut(box, OVERLAY_SIDE, OVERLAY_SIDE)
        if self.pseudonyms:  # burned-in text sits outside the field, or in a tight crop's corners
            fov = max(find_fields(photo), key=lambda field: field.box.contains(box.centre))
            keep = np.zeros(picture.shape[:2], np.uint8)
            cv2.fillConvexPoly(keep, ((fov.edge - box[:2]) / box[2:] * OVERLAY_SIDE).astype(np.int32), (1,))
            radius = 0.7 * outlines.disc.diameter / box.width * OVERLAY_SIDE
            keep &= cv2.circle(np.zeros_like(keep), (OVERLAY_SIDE // 2,) * 2, round(radius), (1,), cv2.FILLED).astype(
                np.uint8
            )
            picture = picture * keep[..., None]
        draw_outlines(picture, box, outlines)
        return picture

    def _write_dicom(self, folder: Path, row: Row, outlines: Outlines) -> None:
        from fundus_viewer.exchange.dicom import write_dicom

        source = self.study.photo_path(row.entry)
        if row.entry.missing:
            raise PhotoError("the photo is missing")
        with source.open("rb") as file:
            if not is_dicom(file.read(132)):
                raise PhotoError("it is no DICOM file, so DICOM objects have nothing to refer to")
        paths = [folder / _file_name(row, suffix) for suffix in (scanning.SEGMENTATION_SUFFIX, scanning.REPORT_SUFFIX)]
        try:
            write_dicom(paths[0], paths[1], source, row, outlines)
        except (AttributeError, ValueError, TypeError, KeyError) as error:
            raise PhotoError(f"its header lacks what a derived object needs ({error})") from error

    def _write_patient_reports(self, folder: Path) -> None:
        from fundus_viewer.exchange.pdf import write_patient_report

        patients = defaultdict(list)
        for row in self.rows:
            if row.facts.patient or row.shape:
                patients[owner(row)].append(row)
        taken: set[str] = set()
        for done, rows in enumerate(patients.values(), 1):
            name = re.sub(r"[^\w.-]+", "_", rows[0].facts.patient or rows[0].file).strip(".")[:60]
            name = f"{name}-{rows[0].id}" if name.casefold() in taken or not name else name
            taken.add(name.casefold())
            write_patient_report(folder / f"{name}.pdf", rows, self.context, self._illustrate)
            self.report(Progress("Writing reports", done, len(patients)))

    def _illustrate(self, row: Row) -> tuple[Outlines | None, Pixels | None]:
        outlines = outlines_of(self.study, row)
        try:
            return outlines, self._overlay(row, outlines) if outlines else None
        except PhotoError as error:
            self.problems.append(f"{row.entry.path}: {error}")
            return outlines, None

    def _gradings(self) -> Sequence[Row]:
        """A row for each grader's own grading of each eye, and for each adjudication."""
        heads = self.study.heads()
        rows = []
        for final in self.rows:
            visible = self.viewer.sees(heads.get(final.entry.id, ())) if self.viewer else heads.get(final.entry.id, ())
            for head in sorted(
                (head for head in visible if head.line != "facts"), key=lambda h: (h.line != "grading", h.grader, h.id)
            ):
                alone = [head._replace(line="grading"), *(other for other in visible if other.line == "facts")]
                row = make_row(
                    final.entry, alone, self.settings, self.study.scope, bool(self.viewer and self.viewer.hide_model)
                )
                row = row._replace(rule="adjudicated") if head.line == "adjudication" else row
                rows.append(self.pseudonyms.row(row) if self.pseudonyms else row)
        return rows

    def _write_audit(self, path: Path) -> None:
        by_entry = defaultdict(list)
        revisions = self.study.revisions()
        for revision in self.viewer.sees(revisions) if self.viewer else revisions:
            by_entry[revision.entry].append(self.pseudonyms.revision(revision) if self.pseudonyms else revision)
        tables.write_audit(path, ((row, revision) for row in self.rows for revision in by_entry[row.entry.id]))


def _file_name(row: Row, suffix: str) -> str:
    """The photo's whole name stays in it, so that a.jpg and a.png do not collide."""
    name = f"{row.file}.{row.id}" if row.entry.missing else f"{row.file}.eye2" if row.entry.part else row.file
    return (row.id if len(name.rpartition("/")[2].encode()) > 240 else name) + suffix
