"""The grader's screen: list, photo and panel, mirroring one session."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QWidget

from fundus_viewer.exchange import readout
from fundus_viewer.gui.bars import AdjudicationBar, HeatmapBar, HintBar
from fundus_viewer.gui.edit_view import EditView
from fundus_viewer.gui.link import Link
from fundus_viewer.gui.looks import Looks
from fundus_viewer.gui.panel import Panel
from fundus_viewer.gui.photo_list import PhotoList
from fundus_viewer.gui.photo_view import PhotoView, Scene
from fundus_viewer.gui.preferences import Preferences
from fundus_viewer.gui.widgets import column, row
from fundus_viewer.review.sheets import Sheet
from fundus_viewer.review.workspace import Workspace
from fundus_viewer.study.patients import Patients

BLANK_AFTER_MILLISECONDS = 80


class Workbench(QWidget):
    def __init__(self, link: Link, preferences: Preferences, trigger: Callable[[str], None]) -> None:
        super().__init__()
        self.link, self.session, self.looks, self._preferences = link, link.session, Looks(), preferences
        self.list, self.panel = PhotoList(self.session), Panel(self.session, trigger)
        self.view, self.fellow_view = EditView(self.session, self.looks), PhotoView(self.looks)
        self.hint, self.heatmap_bar = HintBar(self._dismiss_hint), HeatmapBar(self.looks, self.update)
        self.adjudication_bar = AdjudicationBar(trigger)
        photos = row(self.view, self.fellow_view)
        photos.setSpacing(2)
        middle = column(self.hint, self.adjudication_bar, photos, self.heatmap_bar)
        middle.setStretch(2, 1)
        layout = row(self.list, middle, self.panel)
        layout.setSpacing(0)
        self.setLayout(layout)
        self.hint.setVisible(not preferences.text("hint_seen"))
        self.fellow_view.hide()
        # The last photo stays for a moment, so that paging does not flash black.
        self._blank = QTimer(self, singleShot=True, interval=BLANK_AFTER_MILLISECONDS)
        self._blank.timeout.connect(self._show_nothing)
        self.view.previewed.connect(self.panel.show_numbers)
        self.view.pointed.connect(link.outline_at)
        for typed_in in (self.list, self.panel):
            typed_in.done_typing.connect(self.view.setFocus)
        self.session.changed.connect(self.refresh)
        self.refresh()

    def patients(self) -> Patients:
        """The current eye's patient and copies, as this grader sees them."""
        return Patients(self.session.listing.related(self.session.current or ""))

    def show_fellow(self, shown: bool) -> None:
        self.fellow_view.setVisible(shown)
        self.refresh()

    def refresh(self) -> None:
        work, shown = self.session.work, self.session.row
        self.heatmap_bar.setVisible(self.looks.heatmap)
        self.adjudication_bar.setVisible(self.session.adjudicating)
        if work is None and shown is not None:
            self._blank.start()
            return
        self._blank.stop()
        if work is None or shown is None:
            self._show_nothing()
            return
        patients = self.patients()
        self.panel.fellow, self.panel.misfiled = patients.fellow(shown), patients.misfiled(shown)
        self.view.set_scene(_scene(work))
        self.panel.refresh()
        self.heatmap_bar.explain(work.analysis.tilt_probability if work.analysis else None)
        self.adjudication_bar.show_rivals(work.rivals)
        if not self.fellow_view.isHidden():
            self._fetch_fellow()
        self.update()

    def close_workers(self) -> None:
        self.list.thumbnails.worker.close()

    def _show_nothing(self) -> None:
        empty = "" if self.session.listing.rows else f"There are no photos in {self.session.study.folder}."
        self.view.set_scene(Scene(caption=empty))
        self.panel.refresh()

    def _fetch_fellow(self) -> None:
        fellow = self.panel.fellow
        if fellow is None:
            self.fellow_view.set_scene(
                Scene(caption="No fellow eye is known for this visit. Study ▸ Patients pairs the eyes.")
            )
        else:
            if fellow.id != self.fellow_view.scene.key:
                self.fellow_view.set_scene(Scene())
            self.link.background.run(partial(self.link.sheets.fetch, fellow.entry), self._show_fellow)

    def _show_fellow(self, sheet: Sheet) -> None:
        fellow = self.panel.fellow
        if fellow and fellow.id == sheet.entry.id:
            caption = f"{readout.EYE_NAMES[fellow.eye]}, vCDR {readout.number(fellow.vcdr)}, {fellow.status}"
            self.fellow_view.set_scene(replace(_scene(self.session.workspace(sheet)), caption=caption))

    def _dismiss_hint(self) -> None:
        self.hint.hide()
        self._preferences.put("hint_seen", "yes")


def _scene(work: Workspace) -> Scene:
    rivals = [None if rival.grading.status == "ungradable" else rival.grading.outlines for rival in work.rivals]
    found = work.sheet.analysis.outlines if work.sheet.analysis else None
    focus = work.outlines or next(filter(None, rivals), found)
    return Scene(
        work.entry.id,
        work.sheet.pyramid,
        work.outlines,
        work.analysis,
        rivals,
        focus,
        _caption(work),
        work.row.status == "ungradable" or work.grading.is_final,
    )


def _caption(work: Workspace) -> str:
    if work.sheet.problem or work.outlines:
        return work.sheet.problem
    if work.rivals:
        return "Pick a grader's outlines, average them, or draw anew with W. Enter settles it."
    if work.row.status == "ungradable":
        return f"Ungradable: {work.row.reason}. Backspace takes that back."
    if work.viewer.hide_model:
        return "Click around the disc's edge to outline it."
    if work.row.status == "pending":
        return "Not analysed yet"
    reason = work.entry.reason or "no outlines"
    return f"{reason[0].upper()}{reason[1:]}. Click the disc to outline it, W to draw, or U for ungradable."
