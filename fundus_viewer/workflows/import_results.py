"""What an import makes of each file."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from fundus_viewer.anatomy.marks import Marks
from fundus_viewer.anatomy.outline import Box, Pixels
from fundus_viewer.exchange.pictures import disc_box, overlay
from fundus_viewer.photos.photo import PhotoError
from fundus_viewer.study.entries import Entry
from fundus_viewer.study.folders import Folder
from fundus_viewer.study.photo_finder import SeveralPhotos
from fundus_viewer.study.rows import Row

Fate = Literal["stored", "skipped", "refused"]
FATES: tuple[Fate, ...] = ("stored", "skipped", "refused")
_LISTED_CAUSES = 20


@dataclass(frozen=True)
class ImportResult:
    files: str
    fate: Fate
    cause: str = ""  # for what is stored, what was left out of it
    entry: Entry | None = None
    marks: Marks | None = None  # in the photo's pixels
    counted_as: str = ""  # in the summary, where the cause names the file and so would count alone

    @classmethod
    def skipped(cls, files: str, cause: str, row: Row | None = None) -> "ImportResult":
        return cls(files, "skipped", cause, row.entry if row else None)

    @classmethod
    def refused(cls, files: str, cause: str, row: Row | None = None) -> "ImportResult":
        return cls(files, "refused", cause, row.entry if row else None)

    @classmethod
    def unmatched(cls, files: str, error: LookupError) -> "ImportResult":
        kind = "several photos fit its name" if isinstance(error, SeveralPhotos) else "no photo fits its name"
        return cls(files, "refused", str(error), counted_as=kind)


@dataclass(frozen=True)
class Imported:
    results: Sequence[ImportResult]
    experts: Sequence[str] = ()  # those that there are to choose from

    def count(self, fate: Fate) -> int:
        return sum(result.fate == fate for result in self.results)

    @property
    def problems(self) -> list[str]:
        """A line for each file that is refused."""
        return [f"{each.files}: {each.cause}" for each in self.results if each.fate == "refused"]

    @property
    def summary(self) -> str:
        """The counts, after a line for each cause."""
        causes = defaultdict(list)
        for each in self.results:
            if each.cause:
                causes[f"{each.fate}: {each.counted_as or each.cause}"].append(each.files)
        commonest = sorted(causes.items(), key=lambda item: len(item[1]), reverse=True)[:_LISTED_CAUSES]
        lines = [f"{len(files)} {cause} ({files[0]}{', …' if len(files) > 1 else ''})" for cause, files in commonest]
        if len(causes) > _LISTED_CAUSES:
            lines.append(f"… and {len(causes) - _LISTED_CAUSES} more causes")
        return "\n".join([*lines, ", ".join(f"{self.count(fate)} {fate}" for fate in FATES) + "."])


def picture_of(folder: Folder, result: ImportResult, side: int) -> Pixels | None:
    """The outlines over their photo: close up if they are stored, else all of it, to show where they lie."""
    if result.entry is None:
        return None
    [study] = [study for study in folder.studies if study.home == result.entry.home]
    try:
        photo = study.read_photo(result.entry)
    except PhotoError:
        return None
    whole = Box.around(photo.box.centre, max(photo.box.size), max(photo.box.size))
    box = disc_box(result.marks.disc) if result.marks and result.fate != "refused" else whole
    return overlay(photo, box, side, result.marks)
