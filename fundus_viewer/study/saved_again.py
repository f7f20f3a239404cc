"""Keeping an eye's work with a photo that has been saved again, resized or turned."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from contextlib import suppress
from posixpath import splitext

from msgspec.structs import replace

from fundus_viewer.photos.miniatures import NO_TURN, Miniature
from fundus_viewer.photos.photo import PhotoError
from fundus_viewer.photos.reading import ANALYSIS_SIDE, read_photo
from fundus_viewer.study.entries import NO_SUMMARY, Entry
from fundus_viewer.study.storage.entry_table import read_entries
from fundus_viewer.study.storage.miniature_table import add_miniatures, read_miniature
from fundus_viewer.study.store import Study

_LACKS_A_MINIATURE = """fingerprint != '' AND NOT missing AND error = ''
    AND id IN (SELECT entry FROM revisions WHERE decides) AND fingerprint NOT IN (SELECT fingerprint FROM miniatures)"""


def saved_again(study: Study, lost: Sequence[Entry], new_paths: Collection[str]) -> list[Entry]:
    """Those lost entries whose picture is in a new file of the same name, as that file holds it."""
    eyes_of_file = defaultdict(list)
    for entry in sorted(lost, key=lambda entry: entry.missing):
        eyes_of_file[entry.path, entry.fingerprint].append(entry)
    by_name = defaultdict(list)  # less the extension
    for path in new_paths:
        by_name[splitext(path)[0]].append(path)
    found = []
    for (old_path, _), eyes in eyes_of_file.items():
        candidates = by_name[splitext(old_path)[0]]
        for path in sorted(candidates, key=lambda path: path != old_path):
            if recognised := _in_file(study, eyes, path):
                found += recognised
                candidates.remove(path)
                break
    return found


def keep_miniatures(study: Study) -> None:
    """Analysis stores one for each photo. This is for graded photos that have none, as from release 0.3.0."""
    with study.reading() as db:
        lacking = read_entries(db, _LACKS_A_MINIATURE)
    if miniatures := {entry.fingerprint: made for entry in lacking if (made := miniature_from_disk(study, entry))}:
        with study.writing() as db:
            add_miniatures(db, miniatures)


def miniature_from_disk(study: Study, entry: Entry) -> Miniature | None:
    with suppress(PhotoError):
        return Miniature.of(study.read_photo(entry))
    return None


def _in_file(study: Study, eyes: Sequence[Entry], path: str) -> list[Entry]:
    with study.reading() as db:
        old = read_miniature(db, eyes[0].fingerprint)
    if old is None:
        return []
    try:
        photo = read_photo(study.root / path, ANALYSIS_SIDE)
    except PhotoError:
        return []
    if not old.is_same_picture(new := Miniature.of(photo)):
        return []
    with study.writing() as db:
        add_miniatures(db, {photo.fingerprint: new})
    eyes = [replace(entry.identified(photo, len(eyes)), path=path) for entry in eyes]
    if old.turn_to(new) == NO_TURN and (old.width, old.height) == (new.width, new.height):
        return eyes
    return [replace(entry, model="", tried="", summary=NO_SUMMARY) for entry in eyes]  # to be analysed anew
