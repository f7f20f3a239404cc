"""Writing masks without overwriting one that somebody has edited."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from fundus_viewer.anatomy.marks import Marks
from fundus_viewer.photos.masks import MaskError, digest_of, render_mask, stamp_of, write_mask
from fundus_viewer.study.rows import Row
from fundus_viewer.study.storage.database import StudyUnavailable
from fundus_viewer.study.store import Study, write_known_masks


class MaskWriter:
    """An image editor drops a mask's signature even when it changes nothing, so the study keeps digests too."""

    def __init__(self, studies: Sequence[Study]) -> None:
        self._studies = studies
        self._known = {study.home: study.known_masks() for study in studies}
        self._written: dict[str, set[str]] = {study.home: set() for study in studies}

    def write(self, path: Path, row: Row, marks: Marks) -> None:
        mask = render_mask(marks, row.entry.width, row.entry.height)
        digest = digest_of(mask)
        if self._is_edited(path, digest, row.entry.home):
            raise MaskError(f"{path} has been edited, and stays as it is. Import it, or delete it.")
        write_mask(path, mask, row.status, digest)
        self._written[row.entry.home].add(digest)

    def note_in_studies(self) -> None:
        for study in self._studies:
            with suppress(StudyUnavailable), study.writing() as db:
                write_known_masks(db, dict.fromkeys(self._written[study.home], True))

    def _is_edited(self, path: Path, new_digest: str, home: str) -> bool:
        if (stamp := stamp_of(path)) is None:  # there is none, or a crash has torn it
            return False
        return not (stamp.is_as_exported or stamp.digest == new_digest or stamp.digest in self._known[home])
