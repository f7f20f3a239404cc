"""A study's properties. Settings count their changes, so that the newest is known without a clock."""

import json
import sqlite3
from collections.abc import Mapping, Sequence
from dataclasses import fields
from typing import Any

import msgspec

from fundus_viewer.study.settings import Settings
from fundus_viewer.study.storage.database import AMONG

SETTINGS = [*(field.name for field in fields(Settings)), "lessons", "frozen_lessons", "joined"]
_CHANGES = "times changed"


class CountedSettings(msgspec.Struct, frozen=True, kw_only=True):
    study: str  # its id
    values: dict[str, Any]
    changes: dict[str, int]


def read(db: sqlite3.Connection, names: Sequence[str] | None = None) -> dict[str, Any]:
    if names is None:
        stored = db.execute("SELECT name, value FROM properties")
    else:
        stored = db.execute(f"SELECT name, value FROM properties WHERE name {AMONG}", [json.dumps(names)])
    return {name: json.loads(value) for name, value in stored}


def write(db: sqlite3.Connection, values: Mapping[str, Any]) -> bool:
    """True where settings were among them."""
    write_uncounted(db, values)
    if changed := [name for name in values if name in SETTINGS]:
        changes = read(db, [_CHANGES]).get(_CHANGES, {})
        write_uncounted(db, {_CHANGES: changes | {name: changes.get(name, 0) + 1 for name in changed}})
    return bool(changed)


def write_uncounted(db: sqlite3.Connection, values: Mapping[str, Any]) -> None:
    rows = [(name, json.dumps(msgspec.to_builtins(value))) for name, value in values.items()]
    db.executemany("REPLACE INTO properties (name, value) VALUES (?, ?)", rows)


def read_settings(db: sqlite3.Connection) -> CountedSettings:
    values = read(db, ["id", _CHANGES, *SETTINGS])
    return CountedSettings(study=values.pop("id", ""), changes=values.pop(_CHANGES, {}), values=values)


def newer_settings(ours: CountedSettings, theirs: CountedSettings, or_as_new: bool = False) -> list[str]:
    """The names of those that another version of this study has changed more often."""
    if theirs.study != ours.study:
        return []
    leads = {name: theirs.changes.get(name, 0) - ours.changes.get(name, 0) for name in theirs.values}
    return [name for name, lead in leads.items() if lead > 0 or (lead == 0 and or_as_new)]


def take_newer_settings(db: sqlite3.Connection, theirs: CountedSettings, or_as_new: bool = False) -> None:
    ours = read_settings(db)
    newer = newer_settings(ours, theirs, or_as_new)
    changes = ours.changes | {name: theirs.changes.get(name, 0) for name in newer}
    write_uncounted(db, {name: theirs.values[name] for name in newer} | {_CHANGES: changes})
