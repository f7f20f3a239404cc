"""Labels, buttons, layouts and boxes. Users' text only ever goes through these, which show it as plain text."""

from collections.abc import Callable, Sequence

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QImage
from PySide6.QtWidgets import (
    QBoxLayout,
    QDialog,
    QHBoxLayout,
    QLabel,
    QLayout,
    QMessageBox,
    QPushButton,
    QSizePolicy,
    QVBoxLayout,
    QWidget,
)

STRETCH = None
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


def button(text: str, on_click: Callable[[], object], role: str = "", focusable: bool = True) -> QPushButton:
    widget = QPushButton(without_mnemonics(text))
    widget.setProperty("role", role)
    widget.setAutoDefault(False)
    widget.setDefault(role == "primary" and focusable)
    widget.clicked.connect(lambda: on_click())
    if not focusable:  # the keys stay with the photo
        widget.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    return widget


def hbox(*items: Item, margin: int = 0) -> QBoxLayout:
    return _filled(QHBoxLayout(), items, margin)


def vbox(*items: Item, margin: int = 0) -> QBoxLayout:
    return _filled(QVBoxLayout(), items, margin)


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
        self.resize(width, height)

    def lay_out(self, *items: Item) -> None:
        self.setLayout(vbox(*items, margin=14))


def _filled(layout: QBoxLayout, items: Sequence[Item], margin: int) -> QBoxLayout:
    layout.setContentsMargins(margin, margin, margin, margin)
    for item in items:
        if item is STRETCH:
            layout.addStretch()
        elif isinstance(item, QLayout):
            layout.addLayout(item)
        elif item:
            layout.addWidget(item)
    return layout
