"""Taking masks made elsewhere as a grader's corrections."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from fundus_viewer.anatomy.combining import contained
from fundus_viewer.anatomy.marks import Marks
from fundus_viewer.anatomy.outline import dice, overlap_area
from fundus_viewer.errors import FundusError
from fundus_viewer.photos.field import find_fields
from fundus_viewer.photos.masks import MaskError, Stamp, render_mask, same_labels, stamp_of
from fundus_viewer.photos.photo import PhotoError
from fundus_viewer.photos.reading import read_photo
from fundus_viewer.photos.scanning import MASK_SUFFIX
from fundus_viewer.progress import Progress, Reporter, silent
from fundus_viewer.study.backups import back_up
from fundus_viewer.study.entries import Entry
from fundus_viewer.study.folders import Folder
from fundus_viewer.study.photo_finder import PhotoFinder
from fundus_viewer.study.proposal import Proposal, noting_proposal
from fundus_viewer.study.revisions import (
    ACCEPTED_OR_CORRECTED,
    Grading,
    GradingStatus,
    Revision,
    StartedFrom,
    grader_name,
    joined_remarks,
    own_grading,
    own_heads,
    same_grader,
    with_revisions,
)
from fundus_viewer.study.rows import Row, load_proposal
from fundus_viewer.study.ruling import final_ruling
from fundus_viewer.study.storage.encoding import seal
from fundus_viewer.study.storage.revision_table import add_revisions
from fundus_viewer.study.store import Study, write_known_masks
from fundus_viewer.workflows.analyse import refresh_folder
from fundus_viewer.workflows.mask_files import MaskSet, find_mask_sets

IMPORTED = "imported a mask"


@dataclass
class Imported:
    corrections: int = 0
    unchanged: int = 0
    our_own: int = 0  # automatic masks, as exported
    outdated: int = 0  # the study has them, or has had them
    problems: list[str] = field(default_factory=list)

    @property
    def summary(self) -> str:
        summary = f"Imported {self.corrections} masks; {self.unchanged} unchanged, {len(self.problems)} failed."
        if self.our_own:
            summary += f" Skipped {self.our_own} unreviewed masks that this program had exported."
        if self.outdated:
            summary += f" Skipped {self.outdated} that hold only earlier work from this study."
        return summary


def import_masks(folder: Folder, masks: Path, grader: str, report: Reporter = silent) -> Imported:
    grader = grader_name(grader)
    if not masks.is_dir():
        raise FundusError(f"{masks} is no folder that exists.")
    refresh_folder(folder, report)
    masks, rows = masks.resolve(), folder.rows()
    if not folder.path.is_relative_to(masks):
        # Masks kept in a subfolder of the photos are listed as photos too, and must not match themselves.
        rows = [row for row in rows if not (folder.path / row.file).is_relative_to(masks)]
    sets, problems = find_mask_sets(masks, folder.path, PhotoFinder(rows, folder.path))
    if not sets and not problems:
        raise FundusError(f"{masks} holds no masks.")
    tally = Imported(problems=problems)
    importers = {study.home: _Importer(study, grader, tally) for study in folder.studies}
    for done, mask_set in enumerate(sets, 1):
        names = " and ".join(str(path.relative_to(masks)) for _, path in mask_set.files)
        try:
            importers[mask_set.rows[0].entry.home].take(mask_set)
        except MaskError as error:
            tally.problems.append(f"{names}: {error}")
        except PhotoError as error:
            tally.problems.append(f"{names}: its photo: {error}")
        report(Progress("Importing masks", done, len(sets)))
    for study in folder.studies:
        back_up(study)
    return tally


class _Importer:
    """A mask that says nothing new is no grading. One that began as an export is no unassisted one."""

    def __init__(self, study: Study, grader: str, tally: Imported) -> None:
        self._study, self._grader, self._tally = study, grader, tally
        self._exported = {digest for digest, is_ours in study.known_masks().items() if is_ours}

    def take(self, mask_set: MaskSet) -> None:
        picture = mask_set.only_picture
        stamp = stamp_of(picture) if picture else None
        if stamp and stamp.is_as_exported and stamp.exported_as in ("automatic", "draft"):
            self._tally.our_own += 1
            return
        marks, size = mask_set.read()
        entry, stretch = _with_size_and_stretch(self._study, mask_set.rows[0].entry)
        mask = _Mask(_fitted(marks, size, entry), picture, size, stamp)
        entry, proposal = _eye_under(mask.marks, self._study, mask_set.rows) or (entry, None)
        parents = own_heads(self._study.heads_of(entry.id), "grading", self._grader)
        before = joined_remarks(own_grading(parents, "grading", self._grader), [head.grading for head in parents])
        if before.in_force.status in ACCEPTED_OR_CORRECTED and mask.shows(before.in_force.marks):
            self._tally.unchanged += 1
        elif self._is_old_news(mask, entry, proposal, parents):
            if any(row.grading.status for row in mask_set.rows):
                self._tally.outdated += 1
            else:
                self._tally.our_own += 1
        else:
            grading = _as_grading(mask, before, proposal, stretch)
            with self._study.writing() as db:
                add_revisions(db, [seal(Revision.after(parents, entry, "grading", self._grader, IMPORTED, grading))])
                write_known_masks(db, {stamp.digest: False} if stamp else {})
            self._tally.corrections += 1

    def _is_old_news(self, mask: "_Mask", entry: Entry, proposal: Proposal | None, own: Sequence[Revision]) -> bool:
        if mask.stamp and mask.stamp.digest in self._exported:
            return True
        has_worked_since = any(head.action != IMPORTED and head.grading.status for head in own)
        if mask.is_as_exported and has_worked_since:
            return True
        known = [proposal.marks, proposal.plain.marks] if proposal and not mask.is_as_exported else []
        history = [revision for revision in self._study.revisions(entry.id) if revision.line != "facts"]
        if mask.began_as_export:
            known += [marks for each in history for marks in (each.grading.marks, each.grading.proposal)]
            settings, moments = self._study.settings(), range(1, len(history) + 1)
            known += [final_ruling(with_revisions([], history[:end]), settings).grading.marks for end in moments]
        elif has_worked_since:
            known += [each.grading.marks for each in history if same_grader(each.grader, self._grader)]
        return any(map(mask.shows, set(known)))


class _Mask(NamedTuple):
    marks: Marks  # in the photo's pixels
    picture: Path | None  # its file, if that could be one of our exports
    size: tuple[int, int]
    stamp: Stamp | None

    @property
    def is_as_exported(self) -> bool:
        return self.stamp is not None and self.stamp.is_as_exported

    @property
    def began_as_export(self) -> bool:
        is_signed = self.stamp is not None and self.stamp.exported_as != ""
        return is_signed or (self.picture is not None and self.picture.name.endswith(MASK_SUFFIX))

    def shows(self, known: Marks | None) -> bool:
        if known == self.marks:
            return True
        if not (self.picture and known and dice(known.disc, self.marks.disc) > 0.95):
            return False
        return same_labels(self.picture, render_mask(known, *self.size))


def _as_grading(mask: _Mask, before: Grading, proposal: Proposal | None, stretch: float) -> Grading:
    exported_as = mask.stamp.exported_as if mask.stamp else ""
    status: GradingStatus = "accepted" if mask.is_as_exported and exported_as == "accepted" else "corrected"
    started_from: StartedFrom = ""
    if mask.began_as_export:
        started_from = "model" if exported_as in ("", "automatic") else "grader"
    plain = proposal.without_style() if proposal else None  # no style is known to have been on show
    return replace(
        noting_proposal(before, plain).redrawn(mask.marks, stretch, status),
        started_from=started_from,
        disc_missed=bool(proposal and proposal.evidence and proposal.evidence.missed(mask.marks)),
        pointed_analysis=None,
        findings_unknown=not before.in_force.is_examined,
        standing=None,
    )


def _with_size_and_stretch(study: Study, entry: Entry) -> tuple[Entry, float]:
    """Until a photo is analysed, it has to be read for those."""
    if entry.model:
        return entry, entry.summary.stretch
    photo = read_photo(study.photo_path(entry), min_side=256)
    fields = find_fields(photo)
    if len(fields) > 1:
        raise MaskError("its photo holds two pictures; analyse the folder first, so that they are told apart")
    return entry.identified(photo), fields[0].stretch


def _eye_under(marks: Marks, study: Study, rows: list[Row]) -> tuple[Entry, Proposal] | None:
    """Which of an analysed photo's eyes the marks lie on."""
    for row in rows:
        proposal = load_proposal(study, row)
        if proposal and proposal.evidence and proposal.evidence.region.contains(marks.disc.centre):
            return row.entry, proposal
    return None


def _fitted(marks: Marks, size: tuple[int, int], entry: Entry) -> Marks:
    """Marks in the photo's own pixels. A mask may be a resized copy, but not another shape."""
    width, height = size
    scale_x, scale_y = entry.width / width, entry.height / height
    if abs(scale_x / scale_y - 1) > 0.01:
        raise MaskError(f"it has {width} × {height} pixels, and its photo {entry.width} × {entry.height}")
    if marks.disc.diameter < 8:
        raise MaskError("its disc is only a speck")
    if marks.cup and overlap_area(marks.disc, marks.cup) < 0.8 * marks.cup.area:
        raise MaskError("its cup does not lie inside its disc")
    return contained(marks.transformed((scale_x, scale_y)))
