"""Driving the real window with mouse and key events, for tests, benchmarks and screenshots."""

import time

import numpy as np
from PySide6.QtCore import QEvent, QPoint, QPointF, Qt, QTimer
from PySide6.QtGui import QKeySequence, QMouseEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QAbstractItemView, QApplication, QMenu, QWidget

from fundus_viewer.gui.preferences import Preferences
from fundus_viewer.gui.window.main_window import MainWindow

LEFT, RIGHT, NO_BUTTON = Qt.MouseButton.LeftButton, Qt.MouseButton.RightButton, Qt.MouseButton.NoButton
PLAIN, SHIFT, CONTROL = (
    Qt.KeyboardModifier.NoModifier,
    Qt.KeyboardModifier.ShiftModifier,
    Qt.KeyboardModifier.ControlModifier,
)
TOP, BOTTOM = 72, 24  # rays
# The commands that open a dialog.
DIALOGS = (
    "history",
    "visits",
    "summary",
    "export",
    "patients",
    "agreement",
    "settings",
    "form",
    "profiles",
    "retrain",
    "grid",
)


def wait(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError("The window never got there.")
        QApplication.processEvents()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        time.sleep(0.001)
    return value


def pause(duration):
    until = time.monotonic() + duration
    wait(lambda: time.monotonic() > until)


class Grader:
    """A person at the window. Points are in the photo's pixels."""

    def __init__(self, folder=None, name="Ann", is_newcomer=False):
        if not is_newcomer:
            Preferences().put("hint_seen", "yes")
        if name:
            Preferences().put("grader", name)
        self.window = MainWindow()
        self.window.resize(1366, 720)
        self.window.show()
        if folder:
            self.window.open_folder(folder)
            self.wait_for_photo()

    session = property(lambda self: self.window.grading_screen.session)
    screen = property(lambda self: self.window.grading_screen)
    view = property(lambda self: self.screen.view)
    marks = property(lambda self: self.session.shown.marks)
    marks_on_screen = property(lambda self: self.view.scene.marks)
    vcdr = property(lambda self: float(self.screen.panel.headline.vcdr.text()))

    def wait_for_photo(self):
        wait(lambda: self.window.grading_screen and self.session.shown)

    def wait_for_outlines(self):
        wait(lambda: self.window.grading_screen and self.session.shown and self.marks)

    def dialog(self, kind):
        return wait(lambda: next((found for found in self.window.findChildren(kind) if found.isVisible()), None))

    def press(self, *keys, waits=True):
        """Keys go to whatever has the focus, as a keyboard's do."""
        for key in keys:
            if not QApplication.activePopupWidget():
                front = QApplication.activeModalWidget() or self.window
                front.activateWindow()
                wait(lambda front=front: QApplication.activeWindow() is front)
            target = wait(lambda: QApplication.activePopupWidget() or QApplication.focusWidget())
            combination = QKeySequence(key)[0]
            QTest.keyClick(target, combination.key(), combination.keyboardModifiers())
            if waits and self.window.grading_screen:
                self.wait_for_photo()

    def type(self, text):
        QTest.keyClicks(QApplication.focusWidget(), text)

    def choose(self, command):
        self.window.study_menus.trigger(command)

    def control(self, name, within=None):
        """The button or drop-down on show that has this text, or this name for screen readers."""

        def is_it(widget):
            text = widget.text().strip() if isinstance(widget, QAbstractButton) else ""
            return (
                name in (text, widget.accessibleName()) and widget.isEnabled() and not widget.visibleRegion().isEmpty()
            )

        root = within or self.window
        return wait(lambda: next(filter(is_it, root.findChildren(QWidget)), None), 20)

    def click_on(self, name, within=None, then_pick=None):
        """`then_pick` is an item of the menu that the click opens."""
        control = self.control(name, within)
        if then_pick:
            QTimer.singleShot(50, lambda: self.pick(then_pick))  # the click may not return while the menu is open
        QTest.mouseClick(control, LEFT, pos=QPoint(10, control.height() // 2))
        if then_pick:
            pause(0.1)

    def pick(self, text):
        """From the menu or the drop-down's list that is open."""
        popup = wait(QApplication.activePopupWidget, 5)
        if isinstance(popup, QMenu):
            [action] = [action for action in popup.actions() if action.text() == text]
            QTest.mouseClick(popup, LEFT, pos=popup.actionGeometry(action).center())
            return
        pause(
            QApplication.doubleClickInterval() / 1000
        )  # until then, the list takes a click for the one that opened it
        items = popup.findChild(QAbstractItemView)
        index = items.model().index(popup.parent().findText(text), 0)
        items.scrollTo(index)
        QTest.mouseMove(items.viewport(), place := items.visualRect(index).center())
        QTest.mouseClick(items.viewport(), LEFT, pos=place)

    def mouse(self, kind, point, button=NO_BUTTON, held=NO_BUTTON, modifiers=PLAIN):
        position = QPointF(*self.view.to_screen(np.array(point, float)))
        QApplication.sendEvent(
            self.view, QMouseEvent(kind, position, self.view.mapToGlobal(position), button, held, modifiers)
        )

    def drag(self, *path, button=LEFT, modifiers=PLAIN, release=True):
        self.mouse(QEvent.Type.MouseButtonPress, path[0], button, button, modifiers)
        for point in path[1:]:
            self.mouse(QEvent.Type.MouseMove, point, held=button, modifiers=modifiers)
        if release:
            self.mouse(QEvent.Type.MouseButtonRelease, path[-1], button, modifiers=modifiers)

    def click(self, point, button=LEFT):
        self.drag(point, button=button)

    def hover(self, point):
        self.mouse(QEvent.Type.MouseMove, point)

    def drag_edge(self, part, ray, by, **options):
        start = self.marks.outline(part).points[ray]
        self.drag(start, start + np.divide(by, 2), start + by, **options)

    def close(self):
        self.window.close()
        self.window.deleteLater()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
