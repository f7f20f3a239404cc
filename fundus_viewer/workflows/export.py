"""Writing a study's reports, masks and other exports."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from msgspec.structs import replace

from fundus_viewer.anatomy.marks import Marks
from fundus_viewer.anatomy.outline import Pixels
from fundus_viewer.exchange import tables
from fundus_viewer.exchange.coco import write_coco
from fundus_viewer.exchange.columns import Context
from fundus_viewer.exchange.pictures import disc_box, draw_marks, only_around_disc, write_picture
from fundus_viewer.exchange.pseudonyms import Pseudonyms
from fundus_viewer.photos import scanning
from fundus_viewer.photos.masks import render_mask, write_mask
from fundus_viewer.photos.photo import PhotoError
from fundus_viewer.photos.reading import is_dicom_file
from fundus_viewer.progress import Progress, Reporter, silent
from fundus_viewer.study.agreement import agreements
from fundus_viewer.study.patients import Patients, owner
from fundus_viewer.study.perspective import SEES_ALL, Viewer
from fundus_viewer.study.revisions import Revision
from fundus_viewer.study.rows import Row, load_rows, row_of_one_grading
from fundus_viewer.study.store import Study
from fundus_viewer.workflows.export_targets import Targets

OVERLAY_SIDE = 640
MAX_NAME_BYTES = 240  # leaves room for our suffix within a file system's 255


def export(
    study: Study, targets: Targets, viewer: Viewer = SEES_ALL, report: Reporter = silent
) -> tuple[list[Row], list[str]]:
    """Write the targets; give the rows, and a message for each eye that had to be left out of one."""
    targets.check(study)
    rows = load_rows(study, viewer)
    return rows, _Export(study, rows, targets, viewer, report).run()


def export_and_count(study: Study, targets: Targets, viewer: Viewer, report: Reporter) -> tuple[int, list[str]]:
    """For another process, which has no use for the rows."""
    rows, problems = export(study, targets, viewer, report)
    return len(rows), problems


class _Export:
    def __init__(self, study: Study, rows: list[Row], targets: Targets, viewer: Viewer, report: Reporter) -> None:
        self._study, self._targets, self._viewer, self._report = study, targets, viewer, report
        self._pseudonyms = Pseudonyms(study.get("secret"), rows) if targets.key else None
        if self._pseudonyms:  # sorted anew, since the order of the names would give them away
            rows = sorted(map(self._pseudonyms.row, rows), key=lambda row: (row.file, row.entry.part))
        self._rows, self._patients = rows, Patients(rows)
        self._measured = [row for row in rows if row.measurements]
        self._problems: list[str] = []

    def run(self) -> list[str]:
        targets = self._targets
        if self._pseudonyms and targets.key:
            self._pseudonyms.write_key(targets.key)
        if targets.masks:
            self._for_each_eye("Writing masks", targets.masks, self._write_mask)
        if targets.overlays:
            self._for_each_eye("Writing overlays", targets.overlays, self._write_overlay)
        if targets.dicom:
            self._for_each_eye("Writing DICOM", targets.dicom, self._write_dicom)
        if targets.reports:
            self._write_patient_reports(targets.reports)
        if targets.csv:
            masks = {row.id: _file_name(row, scanning.MASK_SUFFIX) for row in self._measured} if targets.masks else {}
            tables.write_report(targets.csv, self._rows, Context(self._patients, masks))
        if targets.gradings:
            tables.write_report(targets.gradings, self._gradings(), Context(Patients([]), {}))
        if targets.audit:
            tables.write_audit(targets.audit, self._revisions())
        if targets.dictionary:
            tables.write_dictionary(targets.dictionary)
        if targets.coco:
            write_coco(targets.coco, ((row, marks) for row in self._measured if (marks := row.marks)))
        if targets.summary:
            self._write_summary(targets.summary)
        return self._problems

    def _for_each_eye(self, stage: str, folder: Path, write: Callable[[Path, Row, Marks], None]) -> None:
        def write_one(row: Row) -> None:
            try:
                if marks := row.marks:
                    write(folder, row, marks)
            except PhotoError as error:
                self._leave_out(row, error)

        with ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as pool:
            for done, _ in enumerate(pool.map(write_one, self._measured), 1):
                self._report(Progress(stage, done, len(self._measured)))

    def _leave_out(self, row: Row, error: PhotoError) -> None:
        self._problems.append(f"{row.entry.path}: {error}")

    def _write_mask(self, folder: Path, row: Row, marks: Marks) -> None:
        mask = render_mask(marks, row.entry.width, row.entry.height)
        write_mask(folder / _file_name(row, scanning.MASK_SUFFIX), mask, row.status)

    def _write_overlay(self, folder: Path, row: Row, marks: Marks) -> None:
        write_picture(folder / _file_name(row, scanning.OVERLAY_SUFFIX), self._overlay(row, marks))

    def _overlay(self, row: Row, marks: Marks) -> Pixels:
        photo, box = self._study.read_photo(row.entry), disc_box(marks.disc)
        picture = photo.cut(box, OVERLAY_SIDE, OVERLAY_SIDE)
        if self._pseudonyms:
            picture = only_around_disc(picture, box, photo, marks.disc)
        draw_marks(picture, box, marks)
        return picture

    def _write_dicom(self, folder: Path, row: Row, marks: Marks) -> None:
        from fundus_viewer.exchange.dicom import write_dicom

        source = self._study.photo_path(row.entry)
        if row.entry.missing:
            raise PhotoError("the photo is missing")
        if not is_dicom_file(source):
            raise PhotoError("it is no DICOM file, so DICOM objects have nothing to refer to")
        segmentation = folder / _file_name(row, scanning.SEGMENTATION_SUFFIX)
        report = folder / _file_name(row, scanning.REPORT_SUFFIX)
        try:
            write_dicom(segmentation, report, source, row, marks)
        except (AttributeError, ValueError, TypeError, KeyError) as error:
            raise PhotoError(f"its header lacks what a derived object needs ({error})") from error

    def _write_patient_reports(self, folder: Path) -> None:
        from fundus_viewer.exchange.patient_pdf import write_patient_report

        by_patient = defaultdict(list)
        for row in self._rows:
            if row.facts.patient or row.measurements:
                by_patient[owner(row)].append(row)
        taken: set[str] = set()
        for done, rows in enumerate(by_patient.values(), 1):
            name = re.sub(r"[^\w.-]+", "_", rows[0].facts.patient or rows[0].file).strip(".")[:60]
            if not name or name.casefold() in taken:
                name = f"{name}-{rows[0].id}"
            taken.add(name.casefold())
            write_patient_report(folder / f"{name}.pdf", rows, self._patients, self._illustrate)
            self._report(Progress("Writing reports", done, len(by_patient)))

    def _illustrate(self, row: Row, marks: Marks) -> Pixels | None:
        try:
            return self._overlay(row, marks)
        except PhotoError as error:
            self._leave_out(row, error)
            return None

    def _write_summary(self, path: Path) -> None:
        from fundus_viewer.exchange.summary_pdf import write_summary

        name = "" if self._pseudonyms else self._study.folder.name
        pairs = [] if self._viewer.masked else agreements(self._study)
        write_summary(path, name, self._rows, self._study.settings(), pairs)

    def _gradings(self) -> Iterator[Row]:
        """A row for each grader's own grading of each eye, then one for each adjudication."""
        heads = self._study.heads()
        for final in self._rows:
            visible = self._viewer.sees(heads.get(final.entry.id, ()))
            gradings = [head for head in visible if head.line != "facts"]
            for head in sorted(gradings, key=lambda head: (head.line == "adjudication", head.grader, head.id)):
                row = row_of_one_grading(final.entry, head, visible, final.perspective)
                if head.line == "adjudication":
                    row = replace(row, rule="adjudicated")
                yield self._pseudonyms.row(row) if self._pseudonyms else row

    def _revisions(self) -> Iterator[tuple[Row, Revision]]:
        by_entry = defaultdict(list)
        for revision in self._viewer.sees(self._study.revisions()):
            by_entry[revision.entry].append(self._pseudonyms.revision(revision) if self._pseudonyms else revision)
        return ((row, revision) for row in self._rows for revision in by_entry[row.entry.id])


def _file_name(row: Row, suffix: str) -> str:
    """The photo's whole name stays in it, so that a.jpg and a.png do not collide."""
    name = row.file
    if row.entry.missing:  # another picture may have its name now
        name += f".{row.id}"
    elif row.entry.is_second_eye:
        name += ".eye2"
    is_too_long = len(name.rpartition("/")[2].encode()) > MAX_NAME_BYTES
    return row.id + suffix if is_too_long else name + suffix
