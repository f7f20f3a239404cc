"""Fetching what is needed to show one eye. This reads the disk, so it is done off the window's thread."""

import threading
import time
from collections import OrderedDict
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from fundus_viewer.anatomy.analysis import Analysis
from fundus_viewer.anatomy.outline import Box, Pixels
from fundus_viewer.errors import FundusError
from fundus_viewer.photos.photo import Photo, PhotoError
from fundus_viewer.photos.reading import read_photo
from fundus_viewer.study.records import Entry, Revision
from fundus_viewer.study.store import Study

CACHE_BYTES = 320 * 2**20
CACHE_PHOTOS = 8


class Pyramid:
    """A photo at full size and halved again and again, so that any view is drawn in a few milliseconds."""

    def __init__(self, photo: Photo) -> None:
        self.levels = [photo]
        while min((last := self.levels[-1]).pixels.shape[:2]) >= 400:
            rows, columns = last.pixels.shape[0] // 2, last.pixels.shape[1] // 2
            half = cv2.resize(last.pixels[: 2 * rows, : 2 * columns], (columns, rows), interpolation=cv2.INTER_AREA)
            self.levels.append(replace(last, pixels=np.asarray(half, np.uint8), reduction=2 * last.reduction))

    @property
    def photo(self) -> Photo:
        return self.levels[0]

    def cut(self, box: Box, width: int, height: int) -> Pixels:
        level = next((level for level in self.levels if box.width / width / level.reduction < 1.5), self.levels[-1])
        return level.cut(box, width, height)


class Sheet(NamedTuple):
    entry: Entry
    read_at: float
    pyramid: Pyramid | None = None
    analysis: Analysis | None = None
    heads: list[Revision] | None = None  # None when the study could not be read
    problem: str = ""
    passing: bool = False  # the problem may be gone at the next try
    replaced: bool = False  # the file holds another picture than the entry's


class Sheets:
    def __init__(self, study: Study) -> None:
        self._study = study
        self._lock = threading.Lock()
        self._cache: OrderedDict[tuple[str, int, int], Pyramid] = OrderedDict()
        self._reading: dict[tuple[str, int, int], threading.Lock] = {}

    def pyramid(self, entry: Entry) -> Pyramid:
        key = entry.path, entry.size, entry.mtime_ns
        with self._lock:
            reading = self._reading.setdefault(key, threading.Lock())
        with reading:  # a photo that is being fetched ahead is waited for, not decoded twice
            try:
                pyramid = self._cache.get(key) or Pyramid(read_photo(self._study.photo_path(entry)))
            finally:
                self._reading.pop(key, None)
            with self._lock:
                self._cache[key] = pyramid
                self._cache.move_to_end(key)
                while (
                    len(self._cache) > CACHE_PHOTOS
                    or sum(p.photo.pixels.nbytes for p in self._cache.values()) > CACHE_BYTES
                ):
                    self._cache.popitem(last=False)
        return pyramid

    def fetch(self, entry: Entry) -> Sheet:
        sheet = Sheet(entry, time.monotonic())
        try:
            analysis, heads = self._study.analysis(entry.id), self._study.heads(entry.id).get(entry.id, [])
            # Read last, and anew: another process may have analysed it without this window hearing of it.
            entry = self._study.entry(entry.id) or entry
            sheet = sheet._replace(entry=entry, analysis=analysis, heads=heads)
            if entry.missing:
                return sheet._replace(problem="The photo is missing. Its grading is kept.")
            pyramid = self.pyramid(entry)
            if entry.fingerprint not in ("", pyramid.photo.fingerprint):
                self._study.distrust(entry)
                return sheet._replace(problem="The file now holds another picture.", replaced=True)
        except FundusError as error:
            return sheet._replace(
                problem=f"{entry.path}: {error}", passing=not isinstance(error, PhotoError) or error.passing
            )
        return sheet._replace(pyramid=pyramid)
