"""Uniting another study into this one. Revisions are only ever added, so order and repetition do not matter."""

import shutil
import uuid
from collections import defaultdict

from fundus_viewer.files import written_aside
from fundus_viewer.study.database import connect, transaction
from fundus_viewer.study.records import Entry, Revision
from fundus_viewer.study.store import Study, insert_revisions, write_entries
from fundus_viewer.study.syncing import unused_id


def merge(study: Study, other: Study, prefix: str | None = None) -> int:
    """Take the other's revisions, analyses and models, and count the new revisions. The other is not changed.

    `prefix` is where the other's root lies within ours, for a study of a subfolder.
    """
    theirs = [entry._replace(path=(prefix or "") + entry.path) for entry in other.whole().entries()]
    revisions, held = other.revisions(), other.held_out()
    with connect(other.path) as source:
        analyses = dict(source.execute("SELECT entry, body FROM analyses"))
    graded = {revision.entry for revision in revisions}
    with transaction(study.path) as db:
        ours = {row[0]: Entry._make(row) for row in db.execute("SELECT * FROM entries")}
        filed = dict(db.execute("SELECT id, entry FROM revisions"))
        if prefix is not None:
            revisions = _apart_from_twins(study, revisions, {entry.id: entry for entry in theirs}, ours, filed)
        local = _match(theirs, ours, revisions, filed, by_content=prefix is None)
        occupied = {(entry.path, entry.part) for entry in ours.values() if not entry.missing}
        for entry in theirs:
            known = ours.get(local.get(entry.id, ""))
            if known is None and (prefix is not None or entry.id in graded or entry.part):
                new_id = entry.id if entry.id not in ours else unused_id(entry.id + entry.path, ours)
                away = entry.missing or (entry.path, entry.part) in occupied or not study.photo_path(entry).exists()
                merged = ours[new_id] = entry._replace(id=new_id, missing=away)
                local[entry.id] = new_id
            elif known and known.fingerprint and entry.model and not known.model:
                merged = Entry._make((*known[:6], *entry[6:]))
            elif known and entry.fingerprint and not known.fingerprint:
                # Our file has not been read yet; the next scan checks that it is the same picture.
                merged = Entry._make((*known._replace(size=-1)[:6], *entry[6:]))
            else:
                continue
            write_entries(db, [merged])
            if entry.id in analyses:
                db.execute("REPLACE INTO analyses VALUES (?, ?)", [merged.id, analyses[entry.id]])
        db.executemany("INSERT OR IGNORE INTO held_out VALUES (?, ?)", held.items())
        added = insert_revisions(db, [revision._replace(entry=local[revision.entry]) for revision in revisions])
    for model in other.models.glob("[!.]*.safetensors"):
        if not (study.models / model.name).exists():
            with written_aside(study.models / model.name) as scratch:
                shutil.copyfile(model, scratch)
    return added


def _apart_from_twins(
    study: Study, revisions: list[Revision], theirs: dict[str, Entry], ours: dict[str, Entry], filed: dict[str, str]
) -> list[Revision]:
    """Two copies of a folder, side by side, share revision ids. The second's photos get revisions of their own."""
    shared = {
        (r.entry, filed[r.id]) for r in revisions if r.id in filed and theirs[r.entry].path != ours[filed[r.id]].path
    }
    twins = {
        their
        for their, our in shared
        if study.photo_path(theirs[their]).exists() and study.photo_path(ours[our]).exists()
    }

    def renamed(revision: Revision) -> Revision:
        own, *parents = (
            uuid.uuid5(uuid.UUID(old), theirs[revision.entry].path).hex for old in (revision.id, *revision.parents)
        )
        return revision._replace(id=own, parents=tuple(parents))

    return [renamed(revision) if revision.entry in twins else revision for revision in revisions]


def _match(
    theirs: list[Entry], ours: dict[str, Entry], revisions: list[Revision], filed: dict[str, str], by_content: bool
) -> dict[str, str]:
    """Our entry for each of theirs: by a shared revision, else by path, id or content where the pictures agree."""
    local = {revision.entry: filed[revision.id] for revision in revisions if revision.id in filed}
    claimed = set(local.values())
    rules = [lambda e: (e.path, e.part), lambda e: e.id, lambda e: (e.fingerprint or e.id, e.part)]
    for key in rules if by_content else rules[:1]:
        candidates = defaultdict(list)
        for entry in ours.values():
            candidates[key(entry)].append(entry)
        for entry in theirs:
            for candidate in candidates[key(entry)] if entry.id not in local else ():
                fingerprints = {entry.fingerprint, candidate.fingerprint} - {""}
                if candidate.id not in claimed and len(fingerprints) <= 1:
                    local[entry.id] = candidate.id
                    claimed.add(candidate.id)
                    break
    return local
