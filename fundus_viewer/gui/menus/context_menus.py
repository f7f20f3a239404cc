"""What a right-click offers, on the photo and in the list."""

from collections.abc import Mapping, Sequence
from functools import partial

from PySide6.QtCore import QPoint, Qt, QUrl
from PySide6.QtGui import QAction, QDesktopServices, QGuiApplication
from PySide6.QtWidgets import QMenu

from fundus_viewer.anatomy.lesions import SPOT_FINDINGS, Lesion, patch_at
from fundus_viewer.anatomy.outline import Point
from fundus_viewer.gui.screen.grading_screen import GradingScreen
from fundus_viewer.review import form_decisions
from fundus_viewer.review.shown_eye import ShownEye
from fundus_viewer.review.tools.place import FOVEA, nearest_spot, placed_at
from fundus_viewer.review.tools.tool import PointedAt
from fundus_viewer.study.revisions import FINDINGS, OUT_OF_VIEW, in_words

_ON_THE_PHOTO = [("draw", "no cup", "unjudgeable", "reset"), ("undo", "redo"), ("accept by mouse", "ungradable")]
_IN_THE_LIST = [("accept by mouse", "flag", "ungradable", "reset"), ("history", "visits"), ("next unreviewed", "grid")]


def show_on_photo(screen: GradingScreen, actions: Mapping[str, QAction], at: QPoint) -> None:
    if (shown := screen.session.editable) is None:
        return
    menu, point = _new_menu(screen), screen.view.to_photo(screen.view.mapFromGlobal(at).toPointF())
    if lesion := nearest_spot(shown, point, screen.view.tolerance) or patch_at(shown.lesions, point):
        _offer_to_remove(menu, screen, lesion)
        menu.addSeparator()
    if shown.has_on_photo(point):
        _offer_to_place(menu, screen, shown, point)
    menu.addAction(actions["place atrophy"])
    if shown.grading.fovea:
        menu.addAction("Take back my fovea", partial(screen.session.decide, form_decisions.place_fovea, None))
    _add_groups(menu, actions, _ON_THE_PHOTO)
    menu.popup(at)


def show_in_list(screen: GradingScreen, actions: Mapping[str, QAction], at: QPoint) -> None:
    """For the row that the press has just opened."""
    if (row := screen.session.row) is None:
        return
    menu, path = _new_menu(screen), screen.session.study.photo_path(row.entry)
    _add_groups(menu, actions, _IN_THE_LIST)
    menu.addSeparator()
    menu.addAction("Copy the file's path", lambda: QGuiApplication.clipboard().setText(str(path)))
    menu.addAction("Show its folder", lambda: QDesktopServices.openUrl(QUrl.fromLocalFile(path.parent)))
    menu.popup(at)


def _new_menu(screen: GradingScreen) -> QMenu:
    menu = QMenu(screen)
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    screen.session.leaving.connect(menu.close)  # it is about this eye
    menu.aboutToHide.connect(partial(screen.session.leaving.disconnect, menu.close))
    return menu


def _add_groups(menu: QMenu, actions: Mapping[str, QAction], groups: Sequence[Sequence[str]]) -> None:
    for group in groups:
        menu.addSeparator()
        menu.addActions([actions[name] for name in group])


def _offer_to_remove(menu: QMenu, screen: GradingScreen, lesion: Lesion) -> None:
    decide = screen.session.decide
    if lesion.finding == FOVEA:
        menu.addAction("The fovea is out of view", partial(decide, form_decisions.place_fovea, OUT_OF_VIEW))
    else:
        menu.addAction(f"Remove this {in_words(lesion.finding)}", partial(decide, form_decisions.remove, lesion))


def _offer_to_place(menu: QMenu, screen: GradingScreen, shown: ShownEye, point: Point) -> None:
    for name in SPOT_FINDINGS:
        menu.addAction(f"{FINDINGS[name]} here", partial(screen.editor.finish, placed_at(name, point)))
    if not (shown.marks and shown.marks.disc.depth_at(point) > 0):
        menu.addAction("The fovea is here", partial(screen.editor.finish, placed_at(FOVEA, point)))
        if not screen.session.viewer.hide_model:
            menu.addAction("The disc is here", partial(screen.editor.finish, PointedAt(point)))
