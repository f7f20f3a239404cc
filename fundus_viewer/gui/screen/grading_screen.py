"""List, photo and panel, mirroring one session."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QKeyEvent, QResizeEvent
from PySide6.QtWidgets import QWidget

from fundus_viewer.exchange import readout
from fundus_viewer.gui.background.controller import StudyController
from fundus_viewer.gui.panel.panel import Panel
from fundus_viewer.gui.photo.display import DisplayOptions
from fundus_viewer.gui.photo.edit_view import EditView
from fundus_viewer.gui.photo.photo_view import PhotoView
from fundus_viewer.gui.photo.scene import Scene, scene_of
from fundus_viewer.gui.photo.stereo_pair import StereoPair
from fundus_viewer.gui.photo_list.photo_list import PhotoList
from fundus_viewer.gui.preferences import Preferences
from fundus_viewer.gui.screen.bars import AdjudicationBar, HeatmapBar
from fundus_viewer.gui.screen.first_eye import FirstEye
from fundus_viewer.gui.screen.guidance_bar import GuidanceBar
from fundus_viewer.gui.screen.offer_bar import OfferBar
from fundus_viewer.gui.widgets.basics import hbox, vbox
from fundus_viewer.review.editor import Editor
from fundus_viewer.review.loading import LoadedEye
from fundus_viewer.study.patients import Patients
from fundus_viewer.study.rows import Row

BLANK_AFTER_MILLISECONDS = 80


class GradingScreen(QWidget):
    command_requested = Signal(str)  # by a button; the menus carry it out

    def __init__(self, controller: StudyController, preferences: Preferences) -> None:
        super().__init__()
        self.controller, self.session = controller, controller.session
        self.editor, self.display = Editor(self.session), DisplayOptions()
        self.photo_list, self.panel = PhotoList(self.session), Panel(self.session, self.command_requested.emit)
        self.view, self.fellow_view = EditView(self.editor, self.display), PhotoView(self.display, "Fellow eye")
        self.stereo_pair, self._first_eye = StereoPair(self.view), FirstEye(self.session, preferences)
        self.guidance_bar = GuidanceBar(self.editor, self.command_requested.emit)
        self.heatmap_bar = HeatmapBar(self.display, self.update)
        self._adjudication_bar = AdjudicationBar(self.command_requested.emit)
        self.offer_bar = OfferBar(controller, self.command_requested.emit)
        self._fellow: Row | None = None
        self.arrows_page = False  # as they do in any list that was just clicked
        self._lay_out()
        # The last photo stays for a moment, so that paging does not flash black.
        self._blank = QTimer(self, singleShot=True, interval=BLANK_AFTER_MILLISECONDS)
        self._blank.timeout.connect(self._show_nothing)
        self.editor.previewed.connect(self.panel.show_numbers)
        self.editor.pointed.connect(controller.engine.outline_at)
        self.photo_list.done_typing.connect(self.view.setFocus)
        self.photo_list.row_clicked.connect(partial(self.let_arrows_page, True))
        self.view.pressed.connect(partial(self.let_arrows_page, False))
        self.view.drag_missed.connect(partial(self.say, "The photo had not loaded yet, so that drag did nothing."))
        self.panel.done_typing.connect(self.view.setFocus)
        self.panel.own_fields.refused.connect(self.say)
        self.session.changed.connect(self._first_eye.notice_acceptance)
        self.session.changed.connect(self.refresh)
        self.refresh()

    def say(self, text: str) -> None:
        self.controller.noticed.emit(text)

    def let_arrows_page(self, they_do: bool) -> None:
        self.arrows_page = they_do

    def patients_of(self, row: Row) -> Patients:
        """This eye's patient and copies, as the grader sees them."""
        return Patients(self.session.listing.snapshot.related(row))

    def refresh(self) -> None:
        shown, row = self.session.shown, self.session.row
        self.heatmap_bar.setVisible(self.display.heatmap)
        self.photo_list.setVisible(self.display.photo_list)
        self.fellow_view.setVisible(self.display.fellow)
        self._adjudication_bar.setVisible(self.session.adjudicating)
        if row and not shown:
            self.view.wait_for_photo()
            self._blank.start()
            return
        self._blank.stop()
        if not (row and shown):
            self._show_nothing()
            return
        patients = self.patients_of(row)
        self._fellow = patients.fellow(row)
        self.view.set_scene(scene_of(shown))
        self.view.hint = self._first_eye.hint
        self.stereo_pair.show_other_half(shown.loaded.analysis if self.display.stereo else None)
        self.view.photo_has_come()
        self.guidance_bar.refresh()
        self.panel.refresh(self._fellow, patients.warnings(row))
        self.heatmap_bar.explain(shown.evidence)
        self._adjudication_bar.show_rivals(shown.rivals)
        if self.display.fellow:
            self._fetch_fellow()
        self.update()

    def save_unfinished(self) -> None:
        """What is being typed, and a drag that is under way."""
        self.panel.save_typed()
        self.view.finish_drag()

    def close_study(self) -> None:
        self.photo_list.thumbnails.close()
        self.controller.close()
        self.controller.deleteLater()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.photo_list.fit_to_window(self.width())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """From any control, Esc leads back to the photo."""
        if event.key() == Qt.Key.Key_Escape:
            self.view.setFocus()
        else:
            super().keyPressEvent(event)

    def _lay_out(self) -> None:
        photos = hbox(self.stereo_pair, self.fellow_view, spacing=2)
        for view in (self.stereo_pair, self.fellow_view):
            photos.setStretchFactor(view, 1)
        middle = vbox(self.offer_bar, self._adjudication_bar, photos, self.heatmap_bar, spacing=0)
        middle.setStretchFactor(photos, 1)
        self.setLayout(vbox(self.guidance_bar, hbox(self.photo_list, middle, self.panel, spacing=0), spacing=0))

    def _show_nothing(self) -> None:
        empty = f"There are no photos in {self.session.folder.path}. Open chooses another folder."
        self.view.set_scene(Scene(caption="" if self.session.listing.rows else empty))
        self.stereo_pair.show_other_half(None)
        self.panel.refresh(fellow=None, warnings=[])

    def _fetch_fellow(self) -> None:
        if self._fellow is None:
            caption = "No fellow eye is known for this visit. Study ▸ Patients pairs the eyes."
            self.fellow_view.set_scene(Scene(caption=caption))
            return
        if self._fellow.id != self.fellow_view.scene.key:
            self.fellow_view.set_scene(Scene())
        self.controller.worker.run(partial(self.controller.fetcher.loader.load, self._fellow.entry), self._show_fellow)

    def _show_fellow(self, loaded: LoadedEye) -> None:
        fellow = self._fellow
        if fellow and fellow.id == loaded.entry.key:
            caption = f"{readout.EYE_NAMES[fellow.eye]}, vCDR {readout.number(fellow.vcdr)}, {fellow.status}"
            self.fellow_view.set_scene(replace(scene_of(self.session.as_shown(loaded)), caption=caption))
