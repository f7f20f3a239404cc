"""Finding which files of outlines belong to which photo."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from fundus_viewer.photos.annotations.coco import CocoEye, coco_eyes, is_coco
from fundus_viewer.photos.annotations.drawing import Drawing, combined
from fundus_viewer.photos.annotations.files import JPEG, JSON, RASTERS, SUFFIXES, read_drawing, read_json, reading
from fundus_viewer.photos.masks import MaskError, stamp_of
from fundus_viewer.photos.scanning import PHOTO_SUFFIXES, walk
from fundus_viewer.study.photo_finder import PhotoFinder, SeveralPhotos
from fundus_viewer.study.rows import Row
from fundus_viewer.workflows.import_results import ImportResult
from fundus_viewer.workflows.mask_names import CONSENSUS, Meaning, is_an_extra, is_named_as_a_mask, meanings


@dataclass(frozen=True, kw_only=True)
class MaskSet:
    """The outlines of one eye."""

    name: str  # of its files
    rows: list[Row]  # its photo's
    read: Callable[[], Drawing]
    picture: Path | None = None  # its file, if there is just one and it is a picture, as the masks that we export are


class _File(NamedTuple):
    name: str
    path: Path
    meaning: Meaning

    @property
    def is_raster(self) -> bool:
        return self.name.lower().endswith(RASTERS)


class MaskFinder:
    """Every file in `masks` ends up in a set, or with a result that says why it does not."""

    def __init__(self, masks: Path, photos: Path, finder: PhotoFinder, expert: str = "") -> None:
        self.sets: list[MaskSet] = []
        self.results: list[ImportResult] = []
        self.experts: set[str] = set()  # where there are several to choose from
        self._photos, self._finder, self._expert = photos, finder, expert
        self._photos_are_among_them = photos.is_relative_to(masks)
        self._prefix = f"{masks.name}/" if finder.has_subfolder(masks.name) and not self._photos_are_among_them else ""
        self._files: dict[tuple[str, bool], list[_File]] = defaultdict(list)  # by the photo's first row, and its eye
        self._rows: dict[str, list[Row]] = {}
        listed = [(masks.name, masks)] if masks.is_file() else [(name, Path(item.path)) for name, item in walk(masks)]
        for name, path in listed:
            self._place(name, path)
        for (row_id, _), files in self._files.items():
            self._add_set(self._rows[row_id], files)

    def _place(self, name: str, path: Path) -> None:
        if name.lower().endswith(JSON) and self._took_as_coco(name, path):
            return
        if is_an_extra(name) or not name.lower().endswith(SUFFIXES):
            if not self._photos_are_among_them:
                self.results.append(ImportResult.skipped(name, "outlines are not read from this kind of file"))
            return
        try:
            rows, meaning = self._photo_meant(name, path)
        except LookupError as error:
            may_be_a_photo = name.lower().endswith(PHOTO_SUFFIXES) and not is_named_as_a_mask(name)
            if not (self._photos_are_among_them and may_be_a_photo):
                self.results.append(ImportResult.unmatched(name, error))
            return
        self._rows[rows[0].id] = rows
        self._files[rows[0].id, ".eye2." in name].append(_File(name, path, meaning))

    def _photo_meant(self, name: str, path: Path) -> tuple[list[Row], Meaning]:
        itself = path.relative_to(self._photos).as_posix() if path.is_relative_to(self._photos) else ""
        if self._photos_are_among_them and name.lower().endswith(JPEG) and not is_named_as_a_mask(name):
            raise LookupError("it is a photo")  # even beside a PNG of its name
        errors: list[LookupError] = []
        for meaning in meanings(self._prefix + name):
            try:
                return self._finder.find(meaning.photo, excluding=itself), meaning
            except LookupError as error:
                errors.append(error)
        several = [error for error in errors if isinstance(error, SeveralPhotos)]
        raise (several or errors)[0]

    def _took_as_coco(self, name: str, path: Path) -> bool:
        document = None
        with suppress(MaskError):  # it then gets its cause as any other file does
            document = read_json(path)
        if not is_coco(document):
            return False
        try:
            with reading(path):
                eyes = coco_eyes(document)  # type: ignore[arg-type]
        except MaskError as error:
            self.results.append(ImportResult.refused(name, str(error)))
            return True
        for eye in eyes:
            try:
                rows = self._finder.find(eye.photo)
                self.sets.append(MaskSet(name=f"{name}, {eye.photo}", rows=rows, read=partial(_read_coco, path, eye)))
            except LookupError as error:
                self.results.append(ImportResult.unmatched(name, error))
        return True

    def _add_set(self, rows: list[Row], files: list[_File]) -> None:
        experts = sorted({file.meaning.expert for file in files})
        if len(experts) > 1 and "" not in experts:
            self.experts.update(experts)
        wanted = self._expert or (CONSENSUS if CONSENSUS in experts else "")
        if not wanted and len(experts) > 1 and "" not in experts:
            cause = f"there are outlines of the experts {' and '.join(experts)}; choose one"
            self.results.append(ImportResult.refused(_names(files), cause, rows[0]))
            return
        chosen = []
        for file in files:
            if cause := next(_reasons_to_skip(file, files, wanted), ""):
                self.results.append(ImportResult.skipped(file.name, cause, rows[0]))
            else:
                chosen.append(file)
        if chosen:
            picture = chosen[0].path if len(chosen) == 1 and chosen[0].is_raster else None
            self.sets.append(MaskSet(name=_names(chosen), rows=rows, read=partial(_read, chosen), picture=picture))


def _reasons_to_skip(file: _File, files: Sequence[_File], expert: str) -> Iterator[str]:
    if expert and file.meaning.expert not in ("", expert):
        yield "it is another expert's"
    is_a_public_sets_text = file.meaning.expert and not file.is_raster
    if is_a_public_sets_text and any(other.is_raster and other.meaning == file.meaning for other in files):
        yield "the same outline is there as a picture"


def _names(files: Sequence[_File]) -> str:
    return " and ".join(file.name for file in files)


def _read(files: Sequence[_File]) -> Drawing:
    drawing = combined([read_drawing(file.path, file.meaning.part) for file in files])
    first, *others = files
    if others or first.meaning.part or not first.is_raster:  # so it is none of the masks that we export
        return drawing
    with reading(first.path):
        return replace(drawing, stamp=stamp_of(first.path))


def _read_coco(path: Path, eye: CocoEye) -> Drawing:
    with reading(path):
        return eye.drawing()
