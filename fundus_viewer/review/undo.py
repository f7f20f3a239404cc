"""Undo and redo, kept for each eye, so that they survive moving to another photo and back."""

from typing import NamedTuple

from fundus_viewer.study.revisions import Grading, Line


class Change(NamedTuple):
    key: str
    before: Grading
    after: Grading


class Step(NamedTuple):
    """One action. Accepting a grid changes many eyes in one."""

    action: str
    line: Line
    changes: tuple[Change, ...]
    ends_forks: bool = False

    def touches(self, key: str, line: Line) -> bool:
        return line == self.line and any(change.key == key for change in self.changes)

    def overlaps(self, other: "Step") -> bool:
        return any(self.touches(change.key, other.line) for change in other.changes)

    def reversed(self) -> "Step":
        changes = tuple(Change(change.key, before=change.after, after=change.before) for change in self.changes)
        return self._replace(changes=changes)


class UndoStack:
    def __init__(self) -> None:
        self._done: list[Step] = []
        self._undone: list[Step] = []

    @property
    def last(self) -> Step | None:
        return self._done[-1] if self._done else None

    def record(self, step: Step) -> None:
        self._done.append(step)
        self._undone = [undone for undone in self._undone if not undone.overlaps(step)]

    def undo(self, key: str, line: Line) -> Step | None:
        """The step that takes back the last one on this eye."""
        return _move(self._done, self._undone, key, line)

    def redo(self, key: str, line: Line) -> Step | None:
        return _move(self._undone, self._done, key, line)


def _move(source: list[Step], target: list[Step], key: str, line: Line) -> Step | None:
    for index in reversed(range(len(source))):
        if source[index].touches(key, line):
            target.append(source.pop(index).reversed())
            return target[-1]
    return None
