"""Writing a study's reports, masks and other exports."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from fundus_viewer.anatomy.marks import Marks
from fundus_viewer.anatomy.outline import Pixels
from fundus_viewer.errors import FundusError
from fundus_viewer.exchange import tables
from fundus_viewer.exchange.coco import write_coco
from fundus_viewer.exchange.columns import Context
from fundus_viewer.exchange.pictures import disc_box, draw_lesions, draw_marks, shareable_picture, write_picture
from fundus_viewer.exchange.pseudonyms import Pseudonyms
from fundus_viewer.photos import scanning
from fundus_viewer.photos.masks import MaskError
from fundus_viewer.photos.photo import PhotoError
from fundus_viewer.photos.reading import is_dicom_file
from fundus_viewer.progress import Progress, Reporter, silent
from fundus_viewer.study.agreement import agreements
from fundus_viewer.study.folders import Folder
from fundus_viewer.study.form import united
from fundus_viewer.study.patients import Patients, owner
from fundus_viewer.study.revisions import Revision, in_force
from fundus_viewer.study.rows import Row, row_of_one_grading
from fundus_viewer.workflows.export_targets import Targets
from fundus_viewer.workflows.exported_masks import MaskWriter

OVERLAY_SIDE = 640
MAX_NAME_BYTES = 240  # leaves room for our suffix within a file system's 255


def export(
    folder: Folder, targets: Targets, grader: str | None = None, report: Reporter = silent
) -> tuple[list[Row], list[str]]:
    """Write the targets; give the rows, and a message for each eye that had to be left out of one.

    With a `grader`, it holds only what each study lets that grader see.
    """
    targets.check(folder)
    rows = folder.rows(grader)
    return rows, _Export(folder, rows, targets, grader, report).run()


def export_and_count(folder: Folder, targets: Targets, grader: str | None, report: Reporter) -> tuple[int, list[str]]:
    """For another process, which has no use for the rows."""
    rows, problems = export(folder, targets, grader, report)
    return len(rows), problems


class _Export:
    def __init__(self, folder: Folder, rows: list[Row], targets: Targets, grader: str | None, report: Reporter) -> None:
        self._folder, self._targets, self._grader, self._report = folder, targets, grader, report
        secrets = {study.home: study.get("secret") for study in folder.studies}
        self._pseudonyms = Pseudonyms(secrets, rows) if targets.key else None
        if self._pseudonyms:  # sorted anew, since the order of the names would give them away
            rows = sorted(map(self._pseudonyms.row, rows), key=lambda row: (row.file, row.entry.part))
        elif folder.subfolder_studies:
            rows = list(_with_unique_ids(rows))
        self._rows, self._patients = rows, Patients(rows)
        self._form = united(study.settings().form for study in folder.studies)
        self._measured = [row for row in rows if row.measurements]
        self._masks: dict[str, str] = {}  # the names of those that were written, by row id
        self._problems: list[str] = []

    def run(self) -> list[str]:
        targets = self._targets
        if self._pseudonyms and targets.key:
            self._pseudonyms.write_key(targets.key)
        if targets.masks:
            writer = MaskWriter(self._folder.studies)
            self._for_each_eye("Writing masks", targets.masks, partial(self._write_mask, writer))
            writer.note_in_studies()
        if targets.overlays:
            self._for_each_eye("Writing overlays", targets.overlays, self._write_overlay)
        if targets.dicom:
            self._for_each_eye("Writing DICOM", targets.dicom, self._write_dicom)
        if targets.reports:
            self._write_patient_reports(targets.reports)
        context = Context(self._patients, self._masks, self._form)
        if targets.csv:
            tables.write_report(targets.csv, self._rows, context)
        if targets.xlsx:
            tables.write_report_for_excel(targets.xlsx, self._rows, context)
        if targets.gradings:
            tables.write_report(targets.gradings, self._gradings(), Context(Patients([]), {}, self._form))
        if targets.audit:
            tables.write_audit(targets.audit, self._revisions())
        if targets.dictionary:
            tables.write_dictionary(targets.dictionary, self._form)
        if targets.coco:
            write_coco(targets.coco, ((row, marks) for row in self._measured if (marks := row.marks)))
        if targets.summary:
            self._write_summary(targets.summary)
        return list(dict.fromkeys(self._problems))

    def _for_each_eye(self, stage: str, folder: Path, write: Callable[[Path, Row, Marks], None]) -> None:
        def write_one(row: Row) -> None:
            try:
                if marks := row.marks:
                    write(folder, row, marks)
            except (PhotoError, MaskError) as error:
                self._leave_out(row, error)

        with ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as pool:
            for done, _ in enumerate(pool.map(write_one, self._measured), 1):
                self._report(Progress(stage, done, len(self._measured)))

    def _leave_out(self, row: Row, error: FundusError) -> None:
        self._problems.append(f"{row.entry.home}{row.entry.path}: {error}")

    def _write_mask(self, writer: MaskWriter, folder: Path, row: Row, marks: Marks) -> None:
        name = _file_name(row, scanning.MASK_SUFFIX)
        writer.write(folder / name, row, marks)
        self._masks[row.id] = name

    def _write_overlay(self, folder: Path, row: Row, marks: Marks) -> None:
        write_picture(folder / _file_name(row, scanning.OVERLAY_SUFFIX), self._overlay(row, marks))

    def _overlay(self, row: Row, marks: Marks) -> Pixels:
        photo, box = self._folder.study_of(row.entry).read_photo(row.entry), disc_box(marks.disc)
        if self._pseudonyms:
            picture = shareable_picture(photo, box, OVERLAY_SIDE, marks.disc)
        else:
            picture = photo.cut(box, OVERLAY_SIDE, OVERLAY_SIDE)
        draw_lesions(picture, box, row.grading.lesions, marks.disc)
        draw_marks(picture, box, marks)
        return picture

    def _write_dicom(self, folder: Path, row: Row, marks: Marks) -> None:
        from fundus_viewer.exchange.dicom import write_dicom

        source = self._folder.study_of(row.entry).photo_path(row.entry)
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

        name = None if self._pseudonyms else self._folder.path.name
        write_summary(path, name, self._rows, agreements(self._folder.unmasked_for(self._grader)))

    def _gradings(self) -> Iterator[Row]:
        """A row for each grader's own grading of each eye, then one for each adjudication."""
        heads = {key: of_entry for study in self._folder.studies for key, of_entry in study.heads().items()}
        for final in self._rows:
            visible = final.perspective.viewer.sees(heads.get(final.entry.key, ()))
            drafts = {head.id for head in visible if head.line != "facts" and head.grading.standing}
            for head in in_force(visible, "grading") + in_force(visible, "adjudication"):
                row = row_of_one_grading(final.entry, head, visible, final.perspective)
                if head.id in drafts and head.grading.is_final:
                    row = replace(row, ruling=replace(row.ruling, drafting=(head.grader,)))
                if head.line == "adjudication":
                    row = replace(row, rule="adjudicated")
                row = self._pseudonyms.row(row) if self._pseudonyms else row
                yield replace(row, id=final.id)

    def _revisions(self) -> Iterator[tuple[Row, Revision]]:
        by_entry = defaultdict(list)
        for study in self._folder.studies:
            for revision in study.revisions():
                shared = self._pseudonyms.revision(study.home, revision, self._form) if self._pseudonyms else revision
                by_entry[study.home + revision.entry].append(shared)
        return ((row, each) for row in self._rows for each in row.perspective.viewer.sees(by_entry[row.entry.key]))


def _with_unique_ids(rows: list[Row]) -> Iterator[Row]:
    """Each has the id that its own study's export gives it. Where two give the same, the later gets a number."""
    times_given: Counter[str] = Counter()
    for row in rows:
        times_given[row.entry.id] += 1
        times = times_given[row.entry.id]
        yield replace(row, id=f"{row.entry.id}.{times}" if times > 1 else row.entry.id)


def _file_name(row: Row, suffix: str) -> str:
    """The photo's whole name stays in it, so that a.jpg and a.png do not collide."""
    name = row.file
    if row.entry.missing:  # another picture may have its name now
        name += f".{row.id}"
    elif row.entry.is_second_eye:
        name += ".eye2"
    is_too_long = len(name.rpartition("/")[2].encode()) > MAX_NAME_BYTES
    return row.id + suffix if is_too_long else name + suffix
