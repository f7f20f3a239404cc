"""Taking masks made elsewhere as a grader's corrections."""

from dataclasses import dataclass, field
from pathlib import Path

from msgspec.structs import replace

from fundus_viewer.anatomy.combining import contained
from fundus_viewer.anatomy.marks import Marks
from fundus_viewer.anatomy.outline import dice, overlap_area
from fundus_viewer.errors import FundusError
from fundus_viewer.photos.field import find_fields
from fundus_viewer.photos.masks import MaskError, exported_status, render_mask, same_labels
from fundus_viewer.photos.photo import PhotoError
from fundus_viewer.photos.reading import read_photo
from fundus_viewer.progress import Progress, Reporter, silent
from fundus_viewer.study.backups import back_up
from fundus_viewer.study.entries import Entry
from fundus_viewer.study.photo_finder import PhotoFinder
from fundus_viewer.study.proposal import Proposal, noting_proposal
from fundus_viewer.study.revisions import (
    ACCEPTED_OR_CORRECTED,
    GradingStatus,
    Revision,
    grader_name,
    own_grading,
    own_heads,
)
from fundus_viewer.study.rows import Row, load_proposal, load_rows
from fundus_viewer.study.store import Study
from fundus_viewer.workflows.analyse import refresh
from fundus_viewer.workflows.mask_files import MaskSet, find_mask_sets


@dataclass
class Imported:
    corrections: int = 0
    unchanged: int = 0
    our_own: int = 0  # automatic masks, as exported
    problems: list[str] = field(default_factory=list)

    @property
    def summary(self) -> str:
        summary = f"Imported {self.corrections} masks; {self.unchanged} unchanged, {len(self.problems)} failed."
        if self.our_own:
            summary += f" Skipped {self.our_own} unreviewed masks that this program had exported."
        return summary


def import_masks(study: Study, masks: Path, grader: str, report: Reporter = silent) -> Imported:
    grader = grader_name(grader)
    if not masks.is_dir():
        raise FundusError(f"{masks} is no folder that exists.")
    refresh(study, report)
    masks, rows = masks.resolve(), load_rows(study)
    if not study.folder.is_relative_to(masks):
        # Masks kept in a subfolder of the photos are listed as photos too, and must not match themselves.
        rows = [row for row in rows if not study.photo_path(row.entry).is_relative_to(masks)]
    sets, problems = find_mask_sets(masks, study.folder, PhotoFinder(rows))
    if not sets and not problems:
        raise FundusError(f"{masks} holds no masks.")
    tally = Imported(problems=problems)
    for done, mask_set in enumerate(sets, 1):
        names = " and ".join(str(path.relative_to(masks)) for _, path in mask_set.files)
        try:
            _import_one(study, mask_set, grader, tally)
        except MaskError as error:
            tally.problems.append(f"{names}: {error}")
        except PhotoError as error:
            tally.problems.append(f"{names}: its photo: {error}")
        report(Progress("Importing masks", done, len(sets)))
    back_up(study)
    return tally


def _import_one(study: Study, mask_set: MaskSet, grader: str, tally: Imported) -> None:
    picture = mask_set.only_picture
    exported_as = exported_status(picture) if picture else None
    if exported_as in ("automatic", "draft"):
        tally.our_own += 1
        return
    marks, size = mask_set.read()
    entry, stretch = _with_size_and_stretch(study, mask_set.rows[0].entry)
    marks = _fitted(marks, size, entry)
    entry, proposal = _eye_under(marks, study, mask_set.rows) or (entry, None)
    heads = study.heads_of(entry.id)
    before = own_grading(heads, "grading", grader)

    def is_mask_of(known: Marks | None) -> bool:
        """An image editor drops our signature even when it changes nothing."""
        if not (picture and known and dice(known.disc, marks.disc) > 0.95):
            return False
        return same_labels(picture, render_mask(known, *size))

    if exported_as is None and proposal and (is_mask_of(proposal.marks) or is_mask_of(proposal.plain.marks)):
        tally.our_own += 1
    elif before.status in ACCEPTED_OR_CORRECTED and (before.marks == marks or is_mask_of(before.marks)):
        tally.unchanged += 1
    else:
        status: GradingStatus = "accepted" if exported_as == "accepted" else "corrected"
        plain = proposal.without_style() if proposal else None  # no style was on show where the mask was drawn
        grading = replace(
            noting_proposal(before, plain).redrawn(marks, stretch, status),
            started_from="grader" if exported_as else "",
            disc_missed=bool(proposal and proposal.evidence and proposal.evidence.missed(marks)),
            pointed_analysis=None,
        )
        parents = own_heads(heads, "grading", grader)
        study.append([Revision.after(parents, entry, "grading", grader, "imported a mask", grading)])
        tally.corrections += 1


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
