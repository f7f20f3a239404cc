"""Labels, buttons, layouts and boxes. Users' text only ever goes through these, which show it as plain text."""

import html
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

import numpy as np
from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QImage
from PySide6.QtWidgets import (
    QBoxLayout,
    QDialog,
    QHBoxLayout,
    QLabel,
    QLayout,
    QMessageBox,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QVBoxLayout,
    QWidget,
)

STRETCH = None
WINDOW_FRAME = QSize(16, 44)
Item = QWidget | QLayout | None


def label(text: str = "", role: str = "", wrap: bool = False, may_be_cut: bool = False) -> QLabel:
    widget = QLabel()
    widget.setTextFormat(Qt.TextFormat.PlainText)
    widget.setText(text)
    widget.setWordWrap(wrap)
    widget.setProperty("role", role)
    if may_be_cut:  # rather than widen what holds it
        widget.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
    return widget


def without_mnemonics(text: str) -> str:
    """Buttons and menus would take an & for the mark of a key."""
    return text.replace("&", "&&")


def plain_tip(text: str) -> str:
    """A tooltip guesses whether it is given HTML."""
    return f"<p>{html.escape(text)}</p>" if text else ""


def button(
    text: str, on_click: Callable[[], object], role: str = "", in_window: bool = False, tip: str = ""
) -> QPushButton:
    """A click on one `in_window`, rather than in a dialog, leaves the keys with the photo."""
    widget = QPushButton(without_mnemonics(text))
    widget.setToolTip(tip)
    widget.setProperty("role", role)
    widget.setAutoDefault(False)
    widget.setDefault(role == "primary" and not in_window)
    widget.clicked.connect(lambda: on_click())
    if in_window:
        widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    return widget


def named[Widget: QWidget](widget: Widget, name: str, tip: str = "") -> Widget:
    """For a screen reader, where no text of its own says what it is."""
    widget.setAccessibleName(name)
    widget.setToolTip(tip)
    return widget


def tab_as_laid_out(root: QWidget) -> None:
    """Else a control that is added later comes last in the whole window."""
    for first, second in pairwise(_takers_of_tab(root)):
        QWidget.setTabOrder(first, second)


def _takers_of_tab(item: QWidget | QLayout | None) -> Iterator[QWidget]:
    if isinstance(item, QLayout):
        for child in filter(None, map(item.itemAt, range(item.count()))):
            yield from _takers_of_tab(child.widget() or child.layout())
    elif isinstance(item, QScrollArea):
        yield from _takers_of_tab(item.widget())
    elif item and item.focusPolicy().value & Qt.FocusPolicy.TabFocus.value:
        yield item
    elif item:
        yield from _takers_of_tab(item.layout())


def set_role(widget: QWidget, role: str) -> None:
    if widget.property("role") != role:
        widget.setProperty("role", role)
        widget.style().polish(widget)


def rule() -> QWidget:
    line = label(role="rule")
    line.setFixedHeight(1)
    return line


def hbox(*items: Item, margin: int = 0, spacing: int = 6) -> QBoxLayout:
    return _filled(QHBoxLayout(), items, margin, spacing)


def vbox(*items: Item, margin: int = 0, spacing: int = 6) -> QBoxLayout:
    return _filled(QVBoxLayout(), items, margin, spacing)


def holder(layout: QLayout) -> QWidget:
    widget = QWidget()
    widget.setLayout(layout)
    return widget


def to_image(pixels: np.ndarray) -> QImage:
    """From RGB or RGBA bytes."""
    pixels = np.ascontiguousarray(pixels)
    height, width, channels = pixels.shape
    layout = QImage.Format.Format_RGBA8888 if channels == 4 else QImage.Format.Format_RGB888
    return QImage(pixels.data, width, height, width * channels, layout).copy()


def tell(parent: QWidget | None, title: str, text: str, details: str = "", warning: bool = False) -> QMessageBox:
    icon = QMessageBox.Icon.Warning if warning else QMessageBox.Icon.NoIcon
    box = QMessageBox(icon, title, text, QMessageBox.StandardButton.Ok, parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setDetailedText(details)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    box.open()
    return box


def confirm(parent: QWidget, title: str, question: str, yes: str, then: Callable[[], object]) -> None:
    box = tell(parent, title, question)
    box.setStandardButtons(QMessageBox.StandardButton.Cancel)
    box.setDefaultButton(QMessageBox.StandardButton.Cancel)  # graders press Enter all day
    box.addButton(yes, QMessageBox.ButtonRole.DestructiveRole).clicked.connect(lambda: then())


class Dialog(QDialog):
    def __init__(self, parent: QWidget, title: str, width: int, height: int) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(QSize(width, height).boundedTo(self.screen().availableSize() - WINDOW_FRAME))

    def lay_out(self, *items: Item) -> None:
        self.setLayout(vbox(*items, margin=14))


def _filled(layout: QBoxLayout, items: Sequence[Item], margin: int, spacing: int) -> QBoxLayout:
    layout.setSpacing(spacing)
    layout.setContentsMargins(margin, margin, margin, margin)
    for item in items:
        if item is STRETCH:
            layout.addStretch()
        elif isinstance(item, QLayout):
            layout.addLayout(item)
        elif item:
            layout.addWidget(item)
    return layout
