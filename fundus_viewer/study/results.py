"""Storing what became of analysed files, without disturbing the eyes that graders have worked on."""

import sqlite3
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from fundus_viewer.anatomy.analysis import Analysis
from fundus_viewer.anatomy.outline import Box
from fundus_viewer.anatomy.summary import Summary
from fundus_viewer.photos.outcome import Outcome
from fundus_viewer.photos.photo import Photo
from fundus_viewer.study.entries import UNCHECKED, Entry
from fundus_viewer.study.issuers import told_apart
from fundus_viewer.study.storage.encoding import encode
from fundus_viewer.study.storage.entry_table import read_entries, remove_if_untouched, write_analysis, write_entries
from fundus_viewer.study.storage.miniature_table import add_miniatures
from fundus_viewer.study.storage.revision_table import IS_DECIDED, IS_HEAD, read_revisions
from fundus_viewer.study.store import Study


def store_results(study: Study, model: str, results: Iterable[tuple[Entry, Outcome]]) -> list[Entry]:
    """Store what became of each entry's file, and give the entries as they now stand."""
    stored = []
    with study.writing() as db:
        for asked, outcome in results:
            of_file = read_entries(db, "path = ? AND NOT missing", asked.path, home=study.home)
            if asked.id not in [entry.id for entry in of_file]:
                continue  # moved or replaced since it was asked for
            photo, error = outcome.photo, outcome.error
            if photo is None:
                tried = "" if error and error.transient else model
                entries = [replace(entry, error=str(error), tried=tried) for entry in of_file]
            elif not all(photo.may_be(entry.fingerprint) for entry in of_file):
                entries = [replace(entry, size=UNCHECKED) for entry in of_file]
            else:
                entries = _store_analyses(db, model, {entry.part: entry for entry in of_file}, photo, outcome.analyses)
            if photo and outcome.miniature:
                add_miniatures(db, {photo.fingerprint: outcome.miniature})
            entries = told_apart(db, entries)
            write_entries(db, entries)
            stored += entries
    return stored


def _store_analyses(
    db: sqlite3.Connection, model: str, by_part: dict[int, Entry], photo: Photo, analyses: Sequence[Analysis]
) -> list[Entry]:
    first = by_part[min(by_part)]
    if len(analyses) == 2 and not first.model and _is_drawn_in(db, first, analyses[1].region):
        analyses = analyses[::-1]  # the eye that a grader has outlined already keeps its entry
    query = f"SELECT part FROM entries WHERE path = ? AND NOT missing AND model != '' AND {IS_DECIDED}"
    settled = {part for (part,) in db.execute(query, [first.path])}
    if settled and len(analyses) != len(by_part):
        # A model that splits the photo differently must not renumber graded eyes.
        return [replace(entry, tried=model, error="") for entry in by_part.values()]

    entries = [replace(by_part[part], tried=model, error="") for part in settled]
    for part, analysis in enumerate(analyses):
        if part in settled:
            continue
        entry = by_part.get(part) or first.as_second_eye()
        entry = replace(entry.identified(photo, len(analyses)), tried=model, model=model, summary=Summary.of(analysis))
        write_analysis(db, entry.id, encode(analysis), entry.summary)
        entries.append(entry)
    for part, surplus in by_part.items():
        if part >= len(analyses) and part not in settled:
            write_entries(db, [replace(surplus, tried=model)])
            remove_if_untouched(db, surplus.id)
    return entries


def _is_drawn_in(db: sqlite3.Connection, entry: Entry, region: Box) -> bool:
    gradings = [head.grading for head in read_revisions(db, f"entry = ? AND decides AND {IS_HEAD}", entry.id)]
    return any(grading.marks and region.contains(grading.marks.disc.centre) for grading in gradings)
