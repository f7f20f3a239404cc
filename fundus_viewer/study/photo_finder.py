"""Finding the photo that a list or a mask names."""

import os
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from fundus_viewer.study.rows import Row


class _Fit(NamedTuple):
    """The greater, the better."""

    is_exact: bool
    has_all_folders: bool
    folders: int
    has_extension: bool


class NoSuchPhoto(LookupError):
    pass


class SeveralPhotos(LookupError):
    pass


def composed(text: str) -> str:
    """macOS spells é as two characters."""
    return unicodedata.normalize("NFC", text)


class PhotoFinder:
    """By path, with or without the extension. Letter case counts only where it tells two apart.

    A name may leave out folders, or start above ours. One whose folders contradict the photo's is no match.
    """

    def __init__(self, rows: Sequence[Row], folder: Path) -> None:
        self._folder = folder
        self._depth = max((row.perspective.scope.count("/") for row in rows), default=0)  # within its study
        self._by_name: dict[str, list[Row]] = defaultdict(list)
        self._by_stem: dict[str, list[Row]] = defaultdict(list)
        self._subfolders: set[str] = set()
        for row in rows:
            *folders, name = _parts(row.file)
            self._subfolders.update(folders)
            if not row.entry.missing:
                self._by_name[name].append(row)
                self._by_stem[name.rpartition(".")[0] or name].append(row)

    def find(self, name: str, excluding: str = "") -> list[Row]:
        """The photo's rows: two for a photo of both eyes."""
        path = composed(name).replace("\\", "/").removeprefix("./")
        *folders, file_name = _parts(path)
        alike = [*self._by_name.get(file_name, ()), *self._by_stem.get(file_name, ())]
        fits = {row.file: self._fit(row, path, folders, file_name) for row in alike if row.file != excluding}
        best = max(filter(None, fits.values()), default=None)
        if best is None:
            elsewhere = f"; {min(fits)} lies in another folder" if fits else ""
            raise NoSuchPhoto(f"no photo is named like “{name}”{elsewhere}")
        files = sorted(file for file, fit in fits.items() if fit == best)
        if len(files) > 1:
            raise SeveralPhotos(f"“{name}” could be {' or '.join(files[:3])}")
        return [row for row in alike if row.file == files[0]]

    def has_subfolder(self, name: str) -> bool:
        return composed(name).casefold() in self._subfolders

    def _fit(self, row: Row, path: str, named_folders: list[str], file_name: str) -> _Fit | None:
        *folders, name = _parts(row.file)
        if any(named != ours for named, ours in zip(reversed(named_folders), reversed(folders), strict=False)):
            return None
        has_all = len(named_folders) >= len(folders)
        if self._lies_elsewhere(path.split("/")[: -len(folders) - 1]):
            return None
        return _Fit(composed(row.file) == path, has_all, len(folders) if has_all else 0, name == file_name)

    def _lies_elsewhere(self, named_above: list[str]) -> bool:
        """Whether those lead to another folder that we know of. On another computer, ours may have had other names."""
        pairs = zip(reversed(named_above), [self._folder, *self._folder.parents], strict=False)
        for level, (named, ours) in enumerate(pairs):
            if named.casefold() != composed(ours.name).casefold():
                is_in_study = level < self._depth or (level == 0 and self.has_subfolder(named))
                return named not in ("", ".", "..") and (is_in_study or os.path.isdir(ours.parent / named))
        return False


def _parts(path: str) -> list[str]:
    return composed(path).casefold().split("/")
