"""Small pictures for the list, made when a row is first seen."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from cachetools import FIFOCache, LRUCache
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QWidget

from fundus_viewer.anatomy.outline import Box
from fundus_viewer.errors import FundusError
from fundus_viewer.gui.background.threads import Worker
from fundus_viewer.gui.widgets.basics import to_image
from fundus_viewer.photos.reading import read_photo
from fundus_viewer.study.entries import Entry
from fundus_viewer.study.store import Study

SIDE = 42  # on screen; they are made at twice that, for sharp screens
KEPT, WANTED_AT_MOST = 500, 40
_Key = tuple[str, int]


class Thumbnails:
    """Only the latest wishes are kept, so that fast scrolling leaves no queue."""

    def __init__(self, view: QWidget, study_of: Callable[[Entry], Study]) -> None:
        self._view, self._study_of = view, study_of
        self._worker, self._is_busy = Worker(view), False
        self._made: LRUCache[_Key, QImage | None] = LRUCache(KEPT)
        self._wanted: FIFOCache[_Key, Entry] = FIFOCache(WANTED_AT_MOST)

    def of(self, entry: Entry) -> QImage | None:
        key = entry.home + entry.path, entry.mtime_ns
        if key not in self._made and not entry.missing:
            self._wanted[key] = entry
            self._make_next()
        return self._made.get(key)

    def close(self) -> None:
        self._worker.close()

    def _make_next(self) -> None:
        if self._wanted and not self._is_busy:
            key, entry = self._wanted.popitem()
            self._made[key], self._is_busy = None, True
            self._worker.run(partial(self._make, entry), partial(self._take, key))

    def _make(self, entry: Entry) -> QImage | None:
        try:
            path = self._study_of(entry).photo_path(entry)
            photo = replace(read_photo(path, min_side=2 * SIDE), at_full_size=None)
        except FundusError:
            return None
        shows_two = photo.width >= 1.6 * photo.height
        side = photo.width if shows_two else min(photo.width, photo.height)
        return to_image(photo.cut(Box.around(photo.box.centre, side, side), 2 * SIDE, 2 * SIDE))

    def _take(self, key: _Key, image: QImage | None) -> None:
        self._made[key], self._is_busy = image, False
        self._view.update()
        self._make_next()
