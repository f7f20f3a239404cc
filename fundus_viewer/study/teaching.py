"""Which gradings teach a study's style, and whom."""

import heapq
import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from operator import attrgetter

from fundus_viewer.anatomy.marks import Marks
from fundus_viewer.study.entries import Entry
from fundus_viewer.study.facts import combined_facts
from fundus_viewer.study.perspective import SEES_ALL, Perspective, Viewer
from fundus_viewer.study.revisions import ACCEPTED_OR_CORRECTED, Grading, Revision
from fundus_viewer.study.ruling import Ruling, rule_on, with_means
from fundus_viewer.study.store import Study
from fundus_viewer.style.eyes import can_be_styled
from fundus_viewer.style.lessons import Lesson, labels_digest, lesson_from, picture_digest
from fundus_viewer.style.style import MAX_LESSONS, Style

EVERYONE = ""  # in place of a grader's name, where all learn together
SIZE_STEP = 1.1  # photos that differ by this factor are of another kind


def teaches_style(grading: Grading) -> bool:
    """The grid is too quick a look. A disc that the model missed says nothing about where its edges run."""
    is_of_the_models_disc = not (grading.disc_missed or grading.pointed_analysis)
    return grading.status in ACCEPTED_OR_CORRECTED and not grading.in_grid and is_of_the_models_disc


def marks_on_show(grading: Grading) -> Marks | None:
    """The proposal that a final grading started from, if it did."""
    if grading.status == "accepted":
        return grading.marks
    return grading.proposal if grading.started_from else None


@dataclass(frozen=True)
class _Taught:
    """An eye that can give a lesson. In a large study, few are asked to."""

    entry: Entry
    ruling: Ruling

    @cached_property
    def grading(self) -> Grading:
        [ruling] = with_means([self.ruling], [self.entry.summary.stretch])
        return ruling.grading

    @cached_property
    def picture(self) -> str:
        return picture_digest(self.entry.picture)

    @cached_property
    def kind_of_photo(self) -> tuple[str, int, int]:
        """Its model and rough size, so that a new camera's few eyes are not lost among another's thousands."""
        width, height = self.entry.summary.size
        return self.entry.model, round(math.log(width, SIZE_STEP)), round(math.log(height, SIZE_STEP))

    @cached_property
    def lesson(self) -> Lesson:
        entry, grading = self.entry, self.grading
        assert grading.marks is not None
        return lesson_from(entry.model, entry.picture, entry.summary, grading.marks, marks_on_show(grading))


class Teaching:
    """The style for one viewer, which follows the gradings one eye at a time. It covers the whole study."""

    def __init__(self, study: Study, perspective: Perspective, heads: Mapping[str, Sequence[Revision]] | None) -> None:
        """`heads` are all of the study's, where the caller has read them already."""
        self._settings, self._viewer = settings, viewer = perspective.settings, perspective.viewer
        learner = viewer.grader.casefold() if viewer.masked else EVERYONE
        is_on = settings.style and not viewer.hide_model and (viewer.masked or not settings.masked)
        self._is_learning = is_on and not settings.frozen
        self._stored: list[Lesson] = []
        self._taught: dict[str, _Taught] = {}  # by entry id
        self._graded: dict[str, tuple[str, str]] = {}  # digests of picture and of labels that teach, by entry id
        self._style, self._is_stale = perspective.style, is_on
        if is_on and settings.frozen:
            self._stored = study.record("frozen_lessons", dict[str, list[Lesson]], {}).get(learner, [])
        elif is_on and learner == EVERYONE:
            self._stored = stored_lessons(study)
        self._stored_pictures = {lesson.picture for lesson in self._stored}
        if self._is_learning:
            entries = study.graded_entries()
            heads = study.heads([entry.id for entry in entries]) if heads is None else heads
            for entry in entries:
                self.take(entry, heads.get(entry.key, ()))

    def take(self, entry: Entry, heads: Sequence[Revision]) -> None:
        """An entry's heads as they now stand."""
        if not (self._is_learning and any(head.line != "facts" for head in heads)):
            return
        ruling = rule_on(self._viewer.sees(heads), self._settings)
        teaches = teaches_style(ruling.grading) and not combined_facts(heads).left_out
        taught = _Taught(entry, ruling) if teaches else None
        if self._stored and (picture := picture_digest(entry.picture)) in self._stored_pictures:
            before, marks = self._graded.pop(entry.id, None), taught and taught.grading.marks
            if ruling.grading.status:
                self._graded[entry.id] = picture, labels_digest(marks) if marks else ""
            self._is_stale |= self._graded.get(entry.id) != before
        if not can_be_styled(entry.summary):
            taught = None
        if taught != self._taught.get(entry.id):
            self._is_stale = True
            self._taught.pop(entry.id, None)
            if taught:
                self._taught[entry.id] = taught

    def style(self) -> Style:
        """The same object for as long as its lessons stay."""
        if self._is_stale:
            self._is_stale = False
            own = self._own_lessons()
            latest = Style([*own, *self._stored_that_hold(own)], self._settings.vcdr_flag)
            if latest != self._style:
                self._style = latest
        return self._style

    def _own_lessons(self) -> list[Lesson]:
        by_kind = defaultdict(list)
        for taught in self._taught.values():
            by_kind[taught.kind_of_photo].append(taught)
        by_lot = attrgetter("picture")
        return [each.lesson for some in by_kind.values() for each in heapq.nsmallest(MAX_LESSONS, some, key=by_lot)]

    def _stored_that_hold(self, own: Sequence[Lesson]) -> list[Lesson]:
        """Not those whose grading has changed here since, nor those that this study gives itself."""
        given = {(lesson.model, lesson.picture) for lesson in own}
        graded, pictures = set(self._graded.values()), {picture for picture, _ in self._graded.values()}
        unchanged = (
            each for each in self._stored if each.picture not in pictures or (each.picture, each.labels) in graded
        )
        return [lesson for lesson in unchanged if (lesson.model, lesson.picture) not in given]


def style_of(study: Study, viewer: Viewer = SEES_ALL) -> Style:
    return Teaching(study, study.perspective(viewer), None).style()


def all_lessons(study: Study, model: str) -> list[Lesson]:
    """Those that would count if the style were on and the study unmasked."""
    settings = replace(study.settings(), style=True, masked=False)
    return Teaching(study, Perspective(settings), None).style().lessons_for(model)


def stored_lessons(study: Study) -> list[Lesson]:
    """Those that came with a retrained model or a profile."""
    return study.record("lessons", list[Lesson], [])


def lessons_to_freeze(study: Study) -> dict[str, list[Lesson]]:
    if not study.settings().masked:
        return {EVERYONE: style_of(study).lessons}
    graders = {head.grader.casefold() for heads in study.heads().values() for head in heads if head.line == "grading"}
    return {grader: style_of(study, Viewer(grader, masked=True)).lessons for grader in graders}
