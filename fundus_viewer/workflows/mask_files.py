"""Finding which mask files belong to which photo, and reading them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from fundus_viewer.anatomy.marks import Marks
from fundus_viewer.photos.masks import MaskError, part_named, read_mask, read_part
from fundus_viewer.photos.scanning import walk
from fundus_viewer.study.photo_finder import PhotoFinder, SeveralPhotos
from fundus_viewer.study.rows import Row

BOTH = "both"  # in place of "disc" or "cup"
_JPEG, _LABELME = (".jpg", ".jpeg"), ".json"
_SUFFIXES = (".png", ".bmp", ".tif", ".tiff", ".gif", ".webp", *_JPEG, _LABELME)
_PART = r"(?:optic[_ -]?)?(disc|disk|cup|od|oc)s?(?:[_ -]?(?:seg|masks?))?"
_PART_IN_NAME = re.compile(rf"(.+?)[_. -]{_PART}", re.IGNORECASE)
_DECORATION = re.compile(r"([_. -](masks?|seg|segmentation|labels?|gt|eye2))+$", re.IGNORECASE)


@dataclass
class MaskSet:
    """The files for one eye, each with the part that it holds."""

    rows: list[Row]  # its photo's
    files: list[tuple[str, Path]] = field(default_factory=list)

    @property
    def only_picture(self) -> Path | None:
        """The file, if there is just one and it is a picture, as the masks that we export are."""
        (_, first), *others = self.files
        return None if others or first.suffix.lower() == _LABELME else first

    def read(self) -> tuple[Marks, tuple[int, int]]:
        """The marks, and the width and height of the picture that they are drawn in."""
        parts = dict(self.files)
        if len(parts) < len(self.files) or (BOTH in parts and len(parts) > 1):
            raise MaskError("it is ambiguous which of them is the photo's mask")
        if BOTH in parts:
            return read_mask(parts[BOTH])
        if "disc" not in parts:
            raise MaskError("a cup needs its disc, and there is no disc file")
        disc, size = read_part(parts["disc"])
        cup, cup_size = read_part(parts["cup"]) if "cup" in parts else (None, size)
        if disc is None:
            raise MaskError("the disc's mask is blank")
        if size != cup_size:
            raise MaskError("they differ in size")
        return Marks(disc, cup), size


def find_mask_sets(masks: Path, photos: Path, finder: PhotoFinder) -> tuple[list[MaskSet], list[str]]:
    """The sets in the folder `masks`, and a message for each file that fits no photo, or several."""
    sets: dict[tuple[str, bool], MaskSet] = {}
    problems = []
    photos_are_among_them = photos.is_relative_to(masks)
    prefix = f"{masks.name}/" if finder.has_subfolder(masks.name) and not photos_are_among_them else ""
    for name, item in walk(masks):
        path = Path(item.path)
        as_photo = path.relative_to(photos).as_posix() if path.is_relative_to(photos) else ""
        if not name.lower().endswith(_SUFFIXES) or (as_photo and name.lower().endswith(_JPEG)):
            continue
        try:
            rows, part = _photo_and_part(prefix + name, finder, as_photo)
        except LookupError as error:
            if not photos_are_among_them or name.lower().endswith(_LABELME):
                problems.append(f"{name}: {error}")
            continue
        is_second_eye = ".eye2." in name
        sets.setdefault((rows[0].id, is_second_eye), MaskSet(rows)).files.append((part, path))
    return list(sets.values()), problems


def _photo_and_part(name: str, finder: PhotoFinder, itself: str) -> tuple[list[Row], str]:
    errors = []
    for photo_name, part in _meanings(name):
        try:
            return finder.find(photo_name, excluding=itself), part
        except LookupError as error:
            errors.append(error)
    raise next((error for error in errors if isinstance(error, SeveralPhotos)), errors[0])


def _meanings(name: str) -> Iterator[tuple[str, str]]:
    """The photos that a mask's name may mean, the most literal first, with the part that it then holds."""
    *folders, stem = name.rpartition(".")[0].split("/")
    part_folders = list(filter(_names_a_part, folders))
    part = (part_named(part_folders[-1]) or "disc") if part_folders else BOTH
    prefix = "".join(f"{folder}/" for folder in folders if folder not in part_folders)
    plain = _DECORATION.sub("", stem)
    yield prefix + stem, part
    yield prefix + plain, part
    if named := _PART_IN_NAME.fullmatch(plain):
        photo_name, part_word = named.groups()
        yield prefix + _DECORATION.sub("", photo_name), part_named(part_word) or "disc"


def _names_a_part(folder: str) -> bool:
    """A folder called OD may well hold right eyes."""
    return folder.lower() not in ("od", "oc") and re.fullmatch(_PART, folder, re.IGNORECASE) is not None
