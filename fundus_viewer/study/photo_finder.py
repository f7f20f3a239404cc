"""Finding the photo that a list or a mask names."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from fundus_viewer.study.rows import Row

_Index = dict[str, list[Row]]


class NoSuchPhoto(LookupError):
    pass


class SeveralPhotos(LookupError):
    pass


def composed(text: str) -> str:
    """macOS spells é as two characters."""
    return unicodedata.normalize("NFC", text)


class PhotoFinder:
    """By path, else by name, with or without the extension. Letter case counts only where it tells two apart."""

    def __init__(self, rows: Sequence[Row]) -> None:
        self._by_exact_path: _Index = defaultdict(list)
        self._by_path: _Index = defaultdict(list)
        self._by_path_without_suffix: _Index = defaultdict(list)
        self._by_name: _Index = defaultdict(list)
        self._by_stem: _Index = defaultdict(list)
        for row in rows:
            if not row.entry.missing:
                path = PurePosixPath(composed(row.file).casefold())
                self._by_exact_path[composed(row.file)].append(row)
                self._by_path[str(path)].append(row)
                self._by_path_without_suffix[str(path.with_suffix(""))].append(row)
                self._by_name[path.name].append(row)
                self._by_stem[path.stem].append(row)

    def find(self, name: str, excluding: str = "") -> list[Row]:
        """The photo's rows: two for a photo of both eyes."""
        for index, key in self._lookups(name):
            rows = [row for row in index.get(key, ()) if row.file != excluding]
            files = sorted({row.file for row in rows})
            if len(files) > 1:
                raise SeveralPhotos(f"“{name}” could be {' or '.join(files[:3])}")
            if files:
                return rows
        raise NoSuchPhoto(f"no photo is named like “{name}”")

    def _lookups(self, name: str) -> Iterator[tuple[_Index, str]]:
        """From the most literal reading of the name to the loosest."""
        path = composed(name).replace("\\", "/").removeprefix("./")
        yield self._by_exact_path, path
        parts = path.casefold().split("/")
        for start in range(len(parts)):  # the name may start above our folder
            tail = "/".join(parts[start:])
            yield self._by_path, tail
            yield self._by_path_without_suffix, tail
        yield self._by_name, parts[-1]
        yield self._by_stem, parts[-1]
