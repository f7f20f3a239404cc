"""A study's properties. Settings count their changes, so that the newest is known without a clock."""

import json
import sqlite3
from collections.abc import Container, Mapping, Sequence
from dataclasses import fields
from typing import Any

import msgspec

from fundus_viewer.study.settings import Settings
from fundus_viewer.study.storage.database import AMONG

SETTINGS = [*(field.name for field in fields(Settings)), "lessons", "frozen_lessons", "joined", "secret"]
RESTRICTIONS = ("masked", "hide_model")
_CHANGES = "times changed"


class CountedSettings(msgspec.Struct, frozen=True, kw_only=True):
    study: str  # its id
    values: dict[str, Any]
    changes: dict[str, int]


def is_inherited(name: str) -> bool:
    """By a study that carries on another. A name with a space is a note on one grader or file, and is not."""
    return name not in ("id", "root") and " " not in name


def read(db: sqlite3.Connection, names: Sequence[str] | None = None) -> dict[str, Any]:
    if names is None:
        stored = db.execute("SELECT name, value FROM properties")
    else:
        stored = db.execute(f"SELECT name, value FROM properties WHERE name {AMONG}", [json.dumps(names)])
    return {name: json.loads(value) for name, value in stored}


def write(db: sqlite3.Connection, values: Mapping[str, Any]) -> bool:
    """True where settings were among them."""
    if changed := [name for name in values if name in SETTINGS]:
        changes = read_settings(db).changes
        write_uncounted(db, {_CHANGES: changes | {name: changes.get(name, 0) + 1 for name in changed}})
    write_uncounted(db, values)
    return bool(changed)


def write_uncounted(db: sqlite3.Connection, values: Mapping[str, Any]) -> None:
    rows = [(name, json.dumps(msgspec.to_builtins(value))) for name, value in values.items()]
    db.executemany("REPLACE INTO properties (name, value) VALUES (?, ?)", rows)


def read_settings(db: sqlite3.Connection) -> CountedSettings:
    values = read(db, ["id", _CHANGES, *SETTINGS])
    study, counted = values.pop("id", ""), values.pop(_CHANGES, {})
    return CountedSettings(study=study, values=values, changes=dict.fromkeys(values, 1) | counted)


def newer_settings(ours: CountedSettings, theirs: CountedSettings, winning_ties: Container[str] = ()) -> list[str]:
    """The names of those that another version of this study has changed more often."""
    if theirs.study != ours.study:
        return []
    leads = {name: theirs.changes.get(name, 0) - ours.changes.get(name, 0) for name in theirs.values}
    tied = {name for name in leads if name in winning_ties and theirs.values[name] != ours.values.get(name)}
    return [name for name, lead in leads.items() if lead > 0 or (lead == 0 and name in tied)]


def take_newer_settings(db: sqlite3.Connection, theirs: CountedSettings, winning_ties: Container[str] = ()) -> None:
    ours = read_settings(db)
    newer = newer_settings(ours, theirs, winning_ties)
    changes = ours.changes | {name: theirs.changes.get(name, 0) for name in newer}
    write_uncounted(db, {name: theirs.values[name] for name in newer} | {_CHANGES: changes})
