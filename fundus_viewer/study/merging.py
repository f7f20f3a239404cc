"""Uniting another study into this one. Revisions are only ever added, so order and repetition do not matter.

Records travel as the bytes that the other study holds, so that fields of a later version arrive too.
"""

import logging
import sqlite3
import uuid
from collections import defaultdict
from collections.abc import Callable, Container, Hashable, Iterable
from dataclasses import dataclass
from posixpath import splitext
from typing import NamedTuple

from msgspec.structs import replace

from fundus_viewer.files import copy_aside
from fundus_viewer.photos.miniatures import Miniature
from fundus_viewer.study.entries import UNCHECKED, Entry
from fundus_viewer.study.form import Form, united
from fundus_viewer.study.saved_again import miniature_from_disk
from fundus_viewer.study.stand_ins import readable
from fundus_viewer.study.storage.encoding import resealed, unseal
from fundus_viewer.study.storage.entry_table import read_entries, write_analysis, write_entries
from fundus_viewer.study.storage.miniature_table import add_miniatures, read_miniature, read_miniatures
from fundus_viewer.study.storage.revision_table import IS_DECIDED, add_revisions
from fundus_viewer.study.store import Study, write_held_out, write_known_masks
from fundus_viewer.study.syncing import unused_id

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _TheirRevision:
    id: str
    entry: str
    parents: tuple[str, ...]
    sealed: bytes


class _Theirs(NamedTuple):
    """What the other study holds, with its paths as seen from our root. The dictionaries are by entry id."""

    entries: dict[str, Entry]
    metadata: dict[str, str]
    analyses: dict[str, bytes]
    revisions: list[_TheirRevision]
    decided: set[str]
    miniatures: dict[str, Miniature]  # by fingerprint
    held_out: dict[str, bool]
    known_masks: dict[str, bool]
    form: Form

    def with_work_beyond(self, known: Container[str]) -> "_Theirs":
        """Only the entries that have a revision besides these."""
        worked_on = {revision.entry for revision in self.revisions if revision.id not in known}
        entries = {entry_id: entry for entry_id, entry in self.entries.items() if entry_id in worked_on}
        return self._replace(entries=entries, revisions=[each for each in self.revisions if each.entry in worked_on])


def merge(study: Study, copy: Study) -> int:
    """Take a copy's revisions, analyses and models, and count the new revisions. The copy is not changed."""
    return _take(study, copy, _read(copy), is_copy=True)


def merge_subfolder(study: Study, other: Study, subfolder: str, only_new_work: bool = False) -> int:
    """The same for the study of a subfolder, which is given as a scope is. Its photos are matched by their place."""
    theirs = _read(other, prefix=subfolder)
    return _take(
        study, other, theirs.with_work_beyond(study.revision_ids()) if only_new_work else theirs, is_copy=False
    )


def merge_from_above(study: Study, above: Study) -> int:
    """The same for a study further up, whose scope is this one's root."""
    return _take(study, above, _read(above, only_below=above.scope), is_copy=True)


def _take(study: Study, other: Study, theirs: _Theirs, is_copy: bool) -> int:
    # Fields that only the other has come as retired ones: their answers show, and graders here are not asked.
    form = study.settings().form
    if (with_theirs := united([form, tuple(replace(field, retired=True) for field in theirs.form)])) != form:
        study.set(form=with_theirs)
    kinds = {field.name: field.kind for field in with_theirs}
    for field in theirs.form:
        if field.kind != kinds[field.name]:
            log.warning(
                "“%s” is another kind of field in %s. Only the audit trail shows those answers.",
                field.label,
                other.root,
            )
    with study.writing() as db:
        added = _Merge(study, db, theirs, is_copy).run()
    for model in other.models.glob("[!.]*.safetensors"):
        if not (study.models / model.name).exists():
            copy_aside(model, study.models / model.name)
    return added


def _read(other: Study, prefix: str = "", only_below: str = "") -> _Theirs:
    with readable(other) as source, source.reading() as db:
        db.execute("BEGIN")  # its grader may be at work
        as_stored = {entry.id: entry for entry in read_entries(db, "instr(path, ?) = 1", only_below)}
        revisions = []
        for (sealed,) in db.execute("SELECT sealed FROM revisions ORDER BY rowid"):
            if (revision := unseal(sealed)).entry in as_stored:
                revisions.append(_TheirRevision(revision.id, revision.entry, revision.parents, sealed))
        metadata = dict(db.execute("SELECT id, metadata FROM entries"))
        analyses = dict(db.execute("SELECT entry, record FROM analyses"))
        decided, miniatures = _decided(db), read_miniatures(db)
        db.execute("COMMIT")
        held_out, known_masks, form = source.held_out(), source.known_masks(), source.settings().form
    for entry in as_stored.values():
        if entry.id in decided and entry.fingerprint not in miniatures and (made := miniature_from_disk(other, entry)):
            miniatures[entry.fingerprint] = made
    entries = {each.id: replace(each, path=prefix + each.path.removeprefix(only_below)) for each in as_stored.values()}
    return _Theirs(entries, metadata, analyses, revisions, decided, miniatures, held_out, known_masks, form)


def _decided(db: sqlite3.Connection) -> set[str]:
    return {entry_id for (entry_id,) in db.execute(f"SELECT id FROM entries WHERE {IS_DECIDED}")}


def _by_place(entry: Entry) -> Hashable:
    return entry.path, entry.part


def _by_name(entry: Entry) -> Hashable:
    """For a photo that was saved again in another format."""
    return (splitext(entry.path)[0], entry.part) if entry.fingerprint else entry.id


def _by_id(entry: Entry) -> Hashable:
    return entry.id


def _by_content(entry: Entry) -> Hashable:
    return entry.fingerprint or entry.id, entry.part


class _Merge:
    def __init__(self, study: Study, db: sqlite3.Connection, theirs: _Theirs, is_copy: bool) -> None:
        self._study, self._db, self._theirs, self._is_copy = study, db, theirs, is_copy
        self._ours = {entry.id: entry for entry in read_entries(db)}
        self._entry_of_revision: dict[str, str] = dict(db.execute("SELECT id, entry FROM revisions"))
        self._decided = _decided(db)
        self._our_id: dict[str, str] = {}  # by their entry's id

    def run(self) -> int:
        revisions = self._theirs.revisions if self._is_copy else self._apart_from_twins()
        add_miniatures(self._db, self._theirs.miniatures)
        self._match(revisions)
        self._take_entries(graded={revision.entry for revision in revisions})
        write_held_out(self._db, self._theirs.held_out)
        write_known_masks(self._db, self._theirs.known_masks)
        new = (revision for revision in revisions if revision.id not in self._entry_of_revision)
        return add_revisions(self._db, map(self._refiled, new))

    def _shared(self, revisions: Iterable[_TheirRevision]) -> list[tuple[str, str]]:
        """Their entry's id and ours, for each revision that both studies hold."""
        filed = self._entry_of_revision
        return [(revision.entry, filed[revision.id]) for revision in revisions if revision.id in filed]

    def _apart_from_twins(self) -> list[_TheirRevision]:
        """Two copies of a folder, side by side, share revision ids. The second's photos get revisions of their own."""
        twins = set()
        for their_id, our_id in set(self._shared(self._theirs.revisions)):
            theirs, ours = self._theirs.entries[their_id], self._ours[our_id]
            if theirs.path != ours.path and self._is_on_disk(theirs) and self._is_on_disk(ours):
                twins.add(their_id)
        return [self._renamed(each) if each.entry in twins else each for each in self._theirs.revisions]

    def _renamed(self, revision: _TheirRevision) -> _TheirRevision:
        def twin_id(revision_id: str) -> str:
            return uuid.uuid5(uuid.UUID(revision_id), self._theirs.entries[revision.entry].path).hex

        parents = tuple(map(twin_id, revision.parents))
        return _TheirRevision(twin_id(revision.id), revision.entry, parents, revision.sealed)

    def _match(self, revisions: list[_TheirRevision]) -> None:
        """Find our entry for each of theirs: by a shared revision, else by place, id or content."""
        self._our_id = dict(self._shared(revisions))
        self._match_by(_by_place)
        self._match_by(_by_name)
        if self._is_copy:
            self._match_by(_by_id)
            self._match_by(_by_content)

    def _match_by(self, key: Callable[[Entry], Hashable]) -> None:
        claimed = set(self._our_id.values())
        candidates = defaultdict(list)
        for ours in self._ours.values():
            candidates[key(ours)].append(ours)
        for theirs in self._theirs.entries.values():
            if theirs.id in self._our_id:
                continue
            for ours in candidates[key(theirs)]:
                if ours.id not in claimed and self._may_be_same_picture(ours, theirs):
                    self._our_id[theirs.id] = ours.id
                    claimed.add(ours.id)
                    break

    def _may_be_same_picture(self, ours: Entry, theirs: Entry) -> bool:
        if not (ours.fingerprint and theirs.fingerprint) or ours.fingerprint == theirs.fingerprint:
            return True
        their_miniature = self._theirs.miniatures.get(theirs.fingerprint)
        our_miniature = read_miniature(self._db, ours.fingerprint) or miniature_from_disk(self._study, ours)
        if not (our_miniature and their_miniature):
            return False
        add_miniatures(self._db, {ours.fingerprint: our_miniature})
        return our_miniature.is_same_picture(their_miniature)

    def _has_better_analysis(self, theirs: Entry, ours: Entry) -> bool:
        """A graded eye keeps the analysis that it was graded with. Of two such, the same one wins in any order."""
        if not theirs.model or theirs.fingerprint != ours.fingerprint:
            return False
        if not ours.model:
            return True
        is_preferred = ours.id not in self._decided or theirs.model < ours.model
        return theirs.id in self._theirs.decided and theirs.model != ours.model and is_preferred

    def _take_entries(self, graded: set[str]) -> None:
        occupied = {_by_place(entry) for entry in self._ours.values() if not entry.missing}
        for theirs in self._theirs.entries.values():
            if theirs.id not in self._our_id:
                # From a copy, a photo that we lack matters only for the work on it, or as one of two eyes.
                if not self._is_copy or theirs.id in graded or theirs.is_second_eye:
                    self._add(theirs, place_is_taken=_by_place(theirs) in occupied)
                continue
            ours = self._ours[self._our_id[theirs.id]]
            if self._has_better_analysis(theirs, ours):
                self._write(_at_our_file(theirs, ours), theirs.id)
            elif theirs.fingerprint and not ours.fingerprint:
                # Our file has not been read yet; the next scan checks that it is the same picture.
                self._write(replace(_at_our_file(theirs, ours), size=UNCHECKED), theirs.id)

    def _add(self, theirs: Entry, place_is_taken: bool) -> None:
        our_id = unused_id(theirs.id + theirs.path, self._ours) if theirs.id in self._ours else theirs.id
        missing = theirs.missing or place_is_taken or not self._is_on_disk(theirs)
        self._our_id[theirs.id] = our_id
        self._ours[our_id] = replace(theirs, id=our_id, missing=missing)
        self._write(self._ours[our_id], theirs.id)

    def _write(self, entry: Entry, their_id: str) -> None:
        write_entries(self._db, [entry])
        self._db.execute("UPDATE entries SET metadata = ? WHERE id = ?", [self._theirs.metadata[their_id], entry.id])
        if entry.model and (record := self._theirs.analyses.get(their_id)):
            write_analysis(self._db, entry.id, record, entry.summary)

    def _refiled(self, revision: _TheirRevision) -> bytes:
        return resealed(revision.sealed, id=revision.id, entry=self._our_id[revision.entry], parents=revision.parents)

    def _is_on_disk(self, entry: Entry) -> bool:
        return self._study.photo_path(entry).exists()


def _at_our_file(theirs: Entry, ours: Entry) -> Entry:
    return replace(
        theirs, id=ours.id, path=ours.path, part=ours.part, size=ours.size, mtime_ns=ours.mtime_ns, missing=ours.missing
    )
