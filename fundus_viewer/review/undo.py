"""Undo and redo, kept for each eye, so that they survive moving to another photo and back."""

from typing import NamedTuple

from fundus_viewer.study.revisions import Grading, Line


class Change(NamedTuple):
    entry: str  # its key
    before: Grading
    after: Grading


class Step(NamedTuple):
    """One action. Accepting a grid changes many eyes in one."""

    action: str
    line: Line
    changes: tuple[Change, ...]

    def touches(self, entry: str, line: Line) -> bool:
        return line == self.line and any(change.entry == entry for change in self.changes)

    def overlaps(self, other: "Step") -> bool:
        return any(self.touches(change.entry, other.line) for change in other.changes)

    def reversed(self) -> "Step":
        changes = tuple(Change(change.entry, before=change.after, after=change.before) for change in self.changes)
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

    def undo(self, entry: str, line: Line) -> Step | None:
        """The step that takes back the last one on this eye."""
        return _move(self._done, self._undone, entry, line)

    def redo(self, entry: str, line: Line) -> Step | None:
        return _move(self._undone, self._done, entry, line)


def _move(source: list[Step], target: list[Step], entry: str, line: Line) -> Step | None:
    for index in reversed(range(len(source))):
        if source[index].touches(entry, line):
            target.append(source.pop(index).reversed())
            return target[-1]
    return None
