"""Taking outlines that were drawn elsewhere as a grader's corrections."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from fundus_viewer.anatomy.analysis import DOUBTFUL
from fundus_viewer.anatomy.combining import contained
from fundus_viewer.anatomy.marks import Marks
from fundus_viewer.anatomy.outline import Box, dice, overlap_area
from fundus_viewer.errors import FundusError
from fundus_viewer.photos.annotations.drawing import Drawing
from fundus_viewer.photos.field import find_fields
from fundus_viewer.photos.masks import MaskError, Stamp, render_mask, same_labels
from fundus_viewer.photos.miniatures import Turn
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
from fundus_viewer.wording import joined
from fundus_viewer.workflows.analyse import analyse_entries, refresh_folder
from fundus_viewer.workflows.import_results import Imported, ImportResult
from fundus_viewer.workflows.mask_files import MaskFinder, MaskSet

IMPORTED = "imported a mask"
FAR_FROM_THE_DISC = "it lies far from the disc that the model is sure of, as when flipped or drawn on a crop"
_OUR_OWN = "it is an unreviewed outline that this program has exported"


LEAST_OVERLAP = 0.7  # Dice with an undoubted disc
BETTER_FLIPPED = 0.1  # by this much Dice
_FLIPS = Turn(flips_rows=True), Turn(flips_columns=True), Turn(flips_rows=True, flips_columns=True)
SAME_OUTLINE = 0.999  # Dice; what is left when points have been rounded


@dataclass(frozen=True, kw_only=True)
class ImportOptions:
    expert: str = ""  # whose outlines to take, in a public data set that has several
    anywhere: bool = False  # also store outlines that lie far from an undoubted disc
    preview: bool = False  # store nothing
    device: str = "auto"


def import_masks(
    folder: Folder, masks: Path, grader: str, options: ImportOptions, report: Reporter = silent
) -> Imported:
    """`masks` is a folder, or one file."""
    grader = grader_name(grader)
    if not masks.exists():
        raise FundusError(f"{masks} does not exist.")
    refresh_folder(folder, report)
    found = _find(folder, masks.resolve(), options.expert)
    if not found.sets and not found.results:
        raise FundusError(f"{masks} holds no masks.")
    unanalysed = [row.entry for each in found.sets for row in each.rows if not row.entry.tried]
    if unanalysed and not options.anywhere:
        analyse_entries(folder, unanalysed, options.device, report)
        found = _find(folder, masks.resolve(), options.expert)
    importers = {study.home: _Importer(study, grader, options) for study in folder.studies}
    results = []
    for done, mask_set in enumerate(found.sets, 1):
        try:
            results.append(importers[mask_set.rows[0].entry.home].take(mask_set))
        except MaskError as error:
            results.append(ImportResult.refused(mask_set.name, str(error), mask_set.rows[0]))
        except PhotoError as error:
            results.append(ImportResult.refused(mask_set.name, f"its photo: {error}"))
        report(Progress("Reading outlines", done, len(found.sets)))
    for study in folder.studies:
        back_up(study)
    return Imported([*results, *found.results], sorted(found.experts))


def _find(folder: Folder, masks: Path, expert: str) -> MaskFinder:
    rows = folder.rows()
    if not folder.path.is_relative_to(masks):
        # Masks kept in a subfolder of the photos are listed as photos too, and must not match themselves.
        rows = [row for row in rows if not (folder.path / row.file).is_relative_to(masks)]
    return MaskFinder(masks, folder.path, PhotoFinder(rows, folder.path), expert)


class _Importer:
    """A mask that says nothing new is no grading. One that began as an export is no unassisted one."""

    def __init__(self, study: Study, grader: str, options: ImportOptions) -> None:
        self._study, self._grader, self._options = study, grader, options
        self._exported = {digest for digest, is_ours in study.known_masks().items() if is_ours}
        self._taken: dict[str, str] = {}  # the files' names, by entry

    def take(self, mask_set: MaskSet) -> ImportResult:
        drawing = mask_set.read()
        stamp = drawing.stamp
        if stamp and stamp.is_as_exported and stamp.exported_as in ("automatic", "draft"):
            return ImportResult.skipped(mask_set.name, _OUR_OWN, mask_set.rows[0])
        entry, stretch = _with_size_and_stretch(self._study, mask_set.rows[0].entry)
        size = drawing.size or (entry.width, entry.height)
        mask = _Mask(_fitted(drawing.marks, size, entry), mask_set.picture if stamp else None, size, stamp)
        entry, proposal = _eye_under(mask.marks, self._study, mask_set.rows) or (entry, None)
        result = partial(ImportResult, mask_set.name, entry=entry, marks=mask.marks)
        parents = own_heads(self._study.heads_of(entry.id), "grading", self._grader)
        before = joined_remarks(own_grading(parents, "grading", self._grader), [head.grading for head in parents])
        if before.in_force.status in ACCEPTED_OR_CORRECTED and mask.shows(before.in_force.marks):
            return result("skipped", "the study has it already")
        if self._is_old_news(mask, entry, proposal, parents):
            is_graded = any(row.grading.status for row in mask_set.rows)
            return result("skipped", "it holds only earlier work from this study" if is_graded else _OUR_OWN)
        if not self._options.anywhere and _lies_elsewhere(mask.marks, entry, proposal):
            return result("refused", FAR_FROM_THE_DISC)
        if (first := self._taken.setdefault(entry.id, mask_set.name)) != mask_set.name:
            return result("refused", f"{first} outlines the same eye")
        if not self._options.preview:
            grading = _as_grading(mask, before, proposal, stretch)
            with self._study.writing() as db:
                add_revisions(db, [seal(Revision.after(parents, entry, "grading", self._grader, IMPORTED, grading))])
                write_known_masks(db, {stamp.digest: False} if stamp and stamp.digest else {})
        return result("stored", _what_is_lacking(drawing))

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
        if not (known and dice(known.disc, self.marks.disc) > 0.95):
            return False
        if self.picture is None:
            return min(dice(known.disc, self.marks.disc), dice(known.cup, self.marks.cup)) > SAME_OUTLINE
        return same_labels(self.picture, render_mask(known, *self.size))


def _lies_elsewhere(marks: Marks, entry: Entry, proposal: Proposal | None) -> bool:
    """Where the model has found no disc, or doubts it, the import stands: that is how the finder learns."""
    found = proposal.plain.marks if proposal and (proposal.plain.doubt or 0) < DOUBTFUL else None
    if found is None:
        return False
    # A disc near the photo's middle still overlaps its own mirror image.
    size, overlap = (entry.width, entry.height), dice(found.disc, marks.disc)
    flipped = (turn.of_marks(marks, size, size).disc for turn in _FLIPS)
    return overlap < LEAST_OVERLAP or any(dice(found.disc, disc) > overlap + BETTER_FLIPPED for disc in flipped)


def _what_is_lacking(drawing: Drawing) -> str:
    unplaced = f"left out {', '.join(f'“{label}”' for label in drawing.unplaced)}" if drawing.unplaced else ""
    return joined("; ", "" if drawing.marks.knows("cup") else "it has no cup, which stays unknown", unplaced)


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
    if not Box(0, 0, width, height).contains(marks.disc.centre):
        raise MaskError("its disc lies outside the photo")
    if marks.disc.diameter < 8:
        raise MaskError("its disc is only a speck")
    if marks.cup and overlap_area(marks.disc, marks.cup) < 0.8 * marks.cup.area:
        raise MaskError("its cup does not lie inside its disc")
    return contained(marks.transformed((scale_x, scale_y)))
