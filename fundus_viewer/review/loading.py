"""Reading what is needed to show one eye. This takes the disk, so it is done off the window's thread."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, replace

from cachetools import LRUCache, cachedmethod

from fundus_viewer.anatomy.analysis import Analysis
from fundus_viewer.errors import FundusError
from fundus_viewer.photos.photo import PhotoError, PhotoReplaced
from fundus_viewer.review.pyramid import Pyramid
from fundus_viewer.study.entries import Entry
from fundus_viewer.study.revisions import Revision
from fundus_viewer.study.store import Study

CACHE_BYTES = 320 * 2**20
CACHE_PHOTOS = 8


@dataclass(frozen=True)
class LoadedEye:
    entry: Entry
    read_at: float  # by time.monotonic
    pyramid: Pyramid | None = None
    analysis: Analysis | None = None
    heads: list[Revision] | None = None  # None when the study could not be read
    problem: str = ""
    transient: bool = False  # the problem may be gone at the next try
    replaced: bool = False  # the file holds another picture than the entry's


def _cache_size(pyramid: Pyramid) -> int:
    """Small photos count as large ones, so that no more than CACHE_PHOTOS are kept."""
    return max(pyramid.photo.pixels.nbytes, CACHE_BYTES // CACHE_PHOTOS)


def _file_state(loader: "EyeLoader", entry: Entry) -> tuple[str, int, int]:
    return entry.home + entry.path, entry.size, entry.mtime_ns


class EyeLoader:
    def __init__(self, study_of: Callable[[Entry], Study]) -> None:
        self._study_of = study_of
        self._pyramids: LRUCache[tuple[str, int, int], Pyramid] = LRUCache(CACHE_BYTES, getsizeof=_cache_size)
        self._decoding = threading.Condition()  # a photo that is being read ahead is waited for, not decoded twice

    @cachedmethod(lambda self: self._pyramids, key=_file_state, condition=lambda self: self._decoding)
    def pyramid(self, entry: Entry) -> Pyramid:
        return Pyramid(self._study_of(entry).read_photo(entry, min_side=None))

    def forget_photos(self) -> None:
        with self._decoding:
            self._pyramids.clear()

    def load(self, entry: Entry) -> LoadedEye:
        eye = LoadedEye(entry, time.monotonic())
        try:
            study = self._study_of(entry)
            eye = replace(eye, analysis=study.analysis(entry.id), heads=study.heads_of(entry.id))
            # Read last, and anew: another process may have analysed it without this window hearing of it.
            eye = replace(eye, entry=study.entry(entry.id) or entry)
            return self._with_photo(eye)
        except FundusError as error:
            transient = error.transient if isinstance(error, PhotoError) else True
            return replace(eye, problem=f"{eye.entry.path}: {error}", transient=transient)

    def _with_photo(self, eye: LoadedEye) -> LoadedEye:
        if eye.entry.missing:
            return replace(eye, problem="The photo is missing. Its grading is kept.")
        try:
            pyramid = self.pyramid(eye.entry)
            pyramid.photo.expect(eye.entry.fingerprint)  # it may have been cached before that was known
        except PhotoReplaced:
            self._study_of(eye.entry).distrust(eye.entry)
            return replace(eye, problem="The file now holds another picture.", replaced=True)
        return replace(eye, pyramid=pyramid)
