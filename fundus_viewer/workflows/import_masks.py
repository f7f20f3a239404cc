"""Taking masks made elsewhere as a grader's corrections."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from fundus_viewer.anatomy.analysis import Outlines
from fundus_viewer.anatomy.edits import contained
from fundus_viewer.anatomy.outline import dice
from fundus_viewer.errors import FundusError
from fundus_viewer.photos.field import find_fields
from fundus_viewer.photos.masks import MaskError, exported_status, read_mask, read_part, render_mask, same_labels
from fundus_viewer.photos.photo import PhotoError
from fundus_viewer.photos.reading import read_photo
from fundus_viewer.photos.scanning import walk
from fundus_viewer.progress import Progress, Reporter, silent
from fundus_viewer.study.backups import back_up
from fundus_viewer.study.identities import PhotoFinder
from fundus_viewer.study.packing import pack_outlines
from fundus_viewer.study.records import Entry, Grading, Revision, grader_name, own_heads
from fundus_viewer.study.rows import Row, load_rows
from fundus_viewer.study.store import Study, identified
from fundus_viewer.workflows.analyse import refresh

_SUFFIXES = (".png", ".bmp", ".tif", ".tiff", ".gif", ".jpg", ".jpeg", ".webp", ".json")
_PART = r"(?:optic[_ -]?)?(disc|disk|cup|od|oc)s?(?:[_ -]?(?:seg|masks?))?"
_PART_IN_NAME = re.compile(rf"(.+?)[_. -]{_PART}", re.IGNORECASE)
_DECORATION = re.compile(r"([_. -](masks?|seg|segmentation|labels?|gt|eye2))+$", re.IGNORECASE)


@dataclass
class Imported:
    corrections: int = 0
    unchanged: int = 0
    our_own: int = 0  # automatic masks, as exported
    problems: list[str] = field(default_factory=list)

    @property
    def summary(self) -> str:
        skipped = f" Skipped {self.our_own} unreviewed masks that this program had exported." * (self.our_own > 0)
        return f"Imported {self.corrections} masks; {self.unchanged} unchanged, {len(self.problems)} failed.{skipped}"


def import_masks(study: Study, masks: Path, grader: str, report: Reporter = silent) -> Imported:
    grader = grader_name(grader)
    if not masks.is_dir():
        raise FundusError(f"{masks} is no folder that exists.")
    refresh(study, report)
    masks, tally = masks.resolve(), Imported()
    # Masks kept in a subfolder of the photos are listed as photos too, and must not match themselves.
    apart = not study.folder.is_relative_to(masks)
    rows = [row for row in load_rows(study) if not (apart and study.photo_path(row.entry).is_relative_to(masks))]
    sets = _mask_sets(study, masks, PhotoFinder(rows), tally.problems)
    if not sets and not tally.problems:
        raise FundusError(f"{masks} holds no masks.")
    for done, (photo_rows, files) in enumerate(sets, 1):
        try:
            _import_one(study, photo_rows, files, grader, tally)
        except (MaskError, PhotoError) as error:
            names = " and ".join(str(path.relative_to(masks)) for _, path in files)
            tally.problems.append(f"{names}: {'its photo: ' * isinstance(error, PhotoError)}{error}")
        report(Progress("Importing masks", done, len(sets)))
    back_up(study)
    return tally


def _mask_sets(
    study: Study, masks: Path, finder: PhotoFinder, problems: list[str]
) -> list[tuple[list[Row], list[tuple[str, Path]]]]:
    """For each eye, its photo's rows and its files, each with the part that it holds."""
    rows_of, files = {}, defaultdict(list)
    for name, item in walk(masks):
        if not name.lower().endswith(_SUFFIXES):
            continue
        errors, path = [], Path(item.path)
        itself = path.relative_to(study.folder).as_posix() if path.is_relative_to(study.folder) else ""
        if itself and name.lower().endswith((".jpg", ".jpeg")):
            continue  # a photo among the masks
        for photo_name, part in _readings(name):
            try:
                rows = finder.find(photo_name, excluding=itself)
            except LookupError as error:
                errors.append(error.args[0])
                continue
            key = rows[0].id, ".eye2." in name
            rows_of[key] = rows
            files[key].append((part, path))
            break
        else:
            if not study.folder.is_relative_to(masks) or name.lower().endswith(".json"):  # or it is simply a photo
                problems.append(f"{name}: {next((error for error in errors if 'could be' in error), errors[0])}")
    return [(rows_of[key], files[key]) for key in files]


def _readings(name: str) -> Iterator[tuple[str, str]]:
    """The photos that a mask's name may mean, the most literal first, with the part that it then holds."""
    *folders, stem = name.rpartition(".")[0].split("/")
    part_folders = [folder for folder in folders if re.fullmatch(_PART, folder, re.IGNORECASE) and len(folder) > 2]
    part = _part(part_folders[-1]) if part_folders else "both"
    prefix = "".join(f"{folder}/" for folder in folders if folder not in part_folders)
    plain = _DECORATION.sub("", stem)
    yield prefix + stem, part
    yield prefix + plain, part
    if named := _PART_IN_NAME.fullmatch(plain):
        yield prefix + _DECORATION.sub("", named[1]), _part(named[2])


def _part(word: str) -> str:
    return "cup" if "cup" in word.lower() or word.lower() == "oc" else "disc"


def _read(files: list[tuple[str, Path]]) -> tuple[Outlines, tuple[int, int]]:
    parts = dict(files)
    if len(parts) < len(files) or ("both" in parts and len(parts) > 1):
        raise MaskError("it is ambiguous which of them is the photo's mask")
    if "both" in parts:
        return read_mask(parts["both"])
    if "disc" not in parts:
        raise MaskError("a cup needs its disc, and there is no disc file")
    disc, size = read_part(parts["disc"])
    cup, cup_size = read_part(parts["cup"]) if "cup" in parts else (None, size)
    if disc is None or size != cup_size:
        raise MaskError("the disc's mask is blank" if disc is None else "they differ in size")
    return Outlines(disc, cup), size


def _import_one(study: Study, rows: list[Row], files: list[tuple[str, Path]], grader: str, tally: Imported) -> None:
    picture = files[0][1] if len(files) == 1 and files[0][1].suffix.lower() != ".json" else None
    status = exported_status(picture) if picture else None
    if status in ("automatic", "draft"):
        tally.our_own += 1
        return
    outlines, size = _read(files)
    entry, stretch = rows[0].entry, rows[0].entry.stretch
    if not entry.model:
        photo = read_photo(study.photo_path(entry), min_side=256)
        fields = find_fields(photo)
        if len(fields) > 1:
            raise MaskError("its photo holds two pictures; analyse the folder first, so that they are told apart")
        entry, stretch = identified(entry, photo), fields[0].stretch
    outlines = _fitted(outlines, size, entry)
    analyses = [(row.entry, study.analysis(row.id)) for row in rows]
    entry, analysis = next(
        ((e, a) for e, a in analyses if a and a.region.contains(outlines.disc.centre)), (entry, None)
    )
    heads = own_heads(study.heads(entry.id).get(entry.id, ()), "grading", grader)
    before = heads[0].grading if heads else Grading()
    proposal = analysis.outlines if analysis else None

    def is_mask_of(known: Outlines | None) -> bool:
        # An image editor drops our mark even when it changes nothing.
        return bool(
            picture
            and known
            and dice(known.disc, outlines.disc) > 0.95
            and same_labels(picture, render_mask(known, *size))
        )

    if status is None and is_mask_of(proposal):
        tally.our_own += 1
    elif before.status in ("accepted", "corrected") and (before.outlines == outlines or is_mask_of(before.outlines)):
        tally.unchanged += 1
    else:
        grading = replace(
            before.redrawn(outlines, stretch, status or "corrected"),
            basis="grader" if status else "",
            model=analysis.model if analysis else "",
            proposal=pack_outlines(proposal),
            pointed_out=bool(analysis and analysis.missed(outlines)),
            pointed="",
        )
        study.append([Revision.after(heads, entry, "grading", grader, "imported a mask", grading)])
        tally.corrections += 1


def _fitted(outlines: Outlines, size: tuple[int, int], entry: Entry) -> Outlines:
    """Outlines in the photo's own pixels. A mask may be a resized copy, but not another shape."""
    scale = entry.width / size[0], entry.height / size[1]
    if abs(scale[0] / scale[1] - 1) > 0.01:
        raise MaskError(f"it has {size[0]} × {size[1]} pixels, and its photo {entry.width} × {entry.height}")
    disc, cup = outlines.disc, outlines.cup
    if disc.diameter < 8:
        raise MaskError("its disc is only a speck")
    if cup and dice(disc, cup) * (disc.area + cup.area) / 2 < 0.8 * cup.area:
        raise MaskError("its cup does not lie inside its disc")
    return contained(outlines.transformed(scale))
