"""What a file's name said of patient, eye and visit must not outlast a new name that says otherwise."""

import json
import sqlite3
from collections.abc import Sequence

from fundus_viewer.study.identities import FILE_NAME, Identity, identity_in_name
from fundus_viewer.study.revisions import FACT_NAMES, Facts, Revision
from fundus_viewer.study.storage.database import AMONG
from fundus_viewer.study.storage.encoding import seal
from fundus_viewer.study.storage.entry_table import read_entries
from fundus_viewer.study.storage.revision_table import IS_HEAD, add_revisions, read_revisions


def follow_names(db: sqlite3.Connection, entry_ids: Sequence[str]) -> None:
    """The new revision is in the name of whoever set the pattern. A name that does not fit it changes nothing."""
    for head in read_revisions(db, f"entry {AMONG} AND NOT decides AND {IS_HEAD}", json.dumps(entry_ids)):
        if not (isinstance(facts := head.state, Facts) and facts.pattern):
            continue
        [entry] = read_entries(db, "id = ?", head.entry)
        if entry.path == head.picture.path or not (named := identity_in_name(entry.path, facts)):
            continue
        from_the_name = {name: getattr(named, name) for name in FACT_NAMES if facts.source_of(name) == FILE_NAME}
        if (followed := Identity(**from_the_name).applied_to(facts, FILE_NAME)) != facts:
            revision = Revision.after([head], entry, "facts", head.grader, "followed the file's new name", followed)
            add_revisions(db, [seal(revision)])
