"""An entry: one eye in one photo file."""

from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace

from fundus_viewer.anatomy.summary import Summary
from fundus_viewer.photos.photo import NO_METADATA, Metadata, Photo
from fundus_viewer.photos.scanning import natural_key

NO_SUMMARY = Summary()
_SECOND_EYE = "-2"  # after the id of the photo's first eye
UNCHECKED = -1  # no file has this size, so the next scan looks at the file's content


class Entry(Struct, frozen=True, kw_only=True, gc=False):  # the collector need not walk 100,000 of them
    id: str
    path: str  # relative to the study's root
    part: int = 0  # 1 for the second eye in a photo of both
    size: int = UNCHECKED
    mtime_ns: int = 0
    missing: bool = False
    fingerprint: str = ""
    width: int = 0
    height: int = 0
    metadata: Metadata = NO_METADATA
    error: str = ""  # why the file cannot be read
    tried: str = ""  # the last model that dealt with the file; empty after a transient read error
    model: str = ""  # the model whose analysis the study holds
    summary: Summary = NO_SUMMARY
    home: str = ""  # its study's, which is not stored

    @property
    def key(self) -> str:
        """Ids are unique within a study, and keys among all studies of an open folder."""
        return self.home + self.id

    @property
    def place(self) -> tuple[str, str]:
        return self.home, self.path

    @property
    def is_second_eye(self) -> bool:
        return self.part > 0

    @property
    def picture(self) -> str:
        """Identifies the eye in any study."""
        return f"{self.fingerprint}/{self.part}"

    @property
    def first_eye_id(self) -> str:
        return self.id.removesuffix(_SECOND_EYE) if self.is_second_eye else self.id

    def as_second_eye(self) -> "Entry":
        return replace(self, id=self.id + _SECOND_EYE, part=1)

    def identified(self, photo: Photo, eyes: int = 1) -> "Entry":
        """With what the file turned out to hold."""
        return replace(
            self,
            fingerprint=photo.fingerprint,
            width=photo.width,
            height=photo.height,
            metadata=photo.metadata.for_each_of(eyes),
            error="",
        )


def name_order(entry: Entry) -> tuple[str, str, bool, int]:
    """By name, as people count. A picture that is gone comes before the one that took its file."""
    path = entry.home + entry.path
    return natural_key(path), path, not entry.missing, entry.part


def photos_of_both_eyes(entries: Iterable[Entry]) -> set[tuple[str, str]]:
    return {entry.place for entry in entries if entry.is_second_eye}
