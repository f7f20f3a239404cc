"""Undo and redo, kept for each eye, so that they survive moving to another photo and back."""

from typing import NamedTuple

from fundus_viewer.study.records import Grading, Line


class Change(NamedTuple):
    entry: str
    line: Line
    before: Grading
    after: Grading


class Step(NamedTuple):
    """One action. Accepting a grid changes many eyes in one."""

    action: str
    changes: tuple[Change, ...]

    def touches(self, entry: str, line: Line) -> bool:
        return any((change.entry, change.line) == (entry, line) for change in self.changes)

    def reversed(self) -> "Step":
        return Step(self.action, tuple(Change(c.entry, c.line, c.after, c.before) for c in self.changes))


class UndoStack:
    def __init__(self) -> None:
        self._done: list[Step] = []
        self._undone: list[Step] = []

    @property
    def last(self) -> Step | None:
        return self._done[-1] if self._done else None

    def record(self, step: Step) -> None:
        self._done.append(step)
        self._undone = [old for old in self._undone if not any(old.touches(c.entry, c.line) for c in step.changes)]

    def undo(self, entry: str, line: Line) -> Step | None:
        """The step that takes back the last one on this eye."""
        return _move(self._done, self._undone, entry, line)

    def redo(self, entry: str, line: Line) -> Step | None:
        return _move(self._undone, self._done, entry, line)


def _move(source: list[Step], target: list[Step], entry: str, line: Line) -> Step | None:
    for index in range(len(source) - 1, -1, -1):
        if source[index].touches(entry, line):
            target.append(source.pop(index).reversed())
            return target[-1]
    return None
