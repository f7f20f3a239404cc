"""What the name of a file of outlines says: its photo, its part, and in public data sets its expert."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from fundus_viewer.photos.annotations.labels import Part, part_named

CONSENSUS = "avg"
_PART = r"(?:optic[_ -]?)?(?P<part>disc|disk|cup|rim|od|oc)s?(?:[_ -]?(?:seg|masks?))?"
_PART_IN_NAME = re.compile(rf"(?P<photo>.+?)[_. -]{_PART}", re.IGNORECASE)
_DECORATION = re.compile(r"([_. -](masks?|seg|segmentation|labels?|gt|eye2|annotations?|roiset|rois))+$", re.IGNORECASE)
# Their photos' names are unique, and their folders are not the photos'.
_OF_PUBLIC_SETS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"(?P<photo>.+?)[_-](?P<part>disc|cup)[_-](?:exp(?P<expert>\d+)|avg)",  # PAPILA, RIM-ONE r3
        r"(?P<photo>Im\d+)-(?:exp(?P<expert>\d+)|gs)",  # RIM-ONE r1, which has discs alone
        r"(?P<photo>.+?)-(?P<expert>\d+)-(?P<part>disc|cup)-T",  # RIM-ONE DL
        r"(?P<photo>.+?)_(?P<part>od|cup)(?:segSoftmap|AvgBoundary)",  # DRISHTI-GS
    )
]


class Meaning(NamedTuple):
    photo: str
    part: Part | None = None  # None for a file that may hold both
    expert: str = ""  # a number, or CONSENSUS


def meanings(name: str) -> Iterator[Meaning]:
    """Those that a path within the masks' folder may have, the most literal first."""
    *folders, stem = name.rpartition(".")[0].split("/")
    part_folders = list(filter(_names_a_part, folders))
    part = _part_in(part_folders[-1]) if part_folders else None
    prefix = "".join(f"{folder}/" for folder in folders if folder not in part_folders)
    plain = _DECORATION.sub("", stem)
    yield Meaning(prefix + stem, part)
    yield Meaning(prefix + plain, part)
    if named := _PART_IN_NAME.fullmatch(plain):
        yield Meaning(prefix + _DECORATION.sub("", named["photo"]), part_named(named["part"]))
    for pattern in _OF_PUBLIC_SETS:
        if named := pattern.fullmatch(stem):
            said = named.groupdict()
            yield Meaning(said["photo"], part_named(said.get("part", "disc")), said.get("expert") or CONSENSUS)


def is_named_as_a_mask(name: str) -> bool:
    return _DECORATION.search(name.rpartition(".")[0]) is not None


def is_an_extra(name: str) -> bool:
    """What PAPILA and DRISHTI-GS have beside their outlines."""
    return re.search(r"ImagesWithContours/|_(cdrValues|diskCenter)\.txt$", name) is not None


def _names_a_part(folder: str) -> bool:
    """A folder called OD may well hold right eyes."""
    return folder.lower() not in ("od", "oc") and _part_in(folder) is not None


def _part_in(folder: str) -> Part | None:
    named = re.fullmatch(_PART, folder, re.IGNORECASE)
    return part_named(named["part"]) if named else None
