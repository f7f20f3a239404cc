"""Controls that make do with little room."""

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QPainter, QPaintEvent, QWheelEvent
from PySide6.QtWidgets import QComboBox, QLabel, QLayout, QSizePolicy, QWidget

from fundus_viewer.gui.widgets.basics import button, holder, plain_tip, vbox


class OneLine(QLabel):
    """It takes the room that it is given. What does not fit ends in dots, and shows whole under the pointer."""

    def __init__(self, role: str = "", name: str = "") -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText)
        self.setAccessibleName(name)
        self.setProperty("role", role)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignVCenter, self._fitting_text())

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ToolTip:
            self.setToolTip("" if self._fitting_text() == self.text() else plain_tip(self.text()))
        return super().event(event)

    def _fitting_text(self) -> str:
        return self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, self.width())


class DropDown(QComboBox):
    """For the window. It is as narrow as its place, and the wheel scrolls past it and changes nothing."""

    def __init__(self, name: str) -> None:
        super().__init__(maxVisibleItems=24, minimumContentsLength=4)
        self.setAccessibleName(name)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()

    def showPopup(self) -> None:
        self.view().setMinimumWidth(self.view().sizeHintForColumn(0) + 24)
        super().showPopup()


class Details(QWidget):
    """What few people need, behind a link."""

    toggled = Signal()

    def __init__(self, contents: QLayout | None = None, in_window: bool = False) -> None:
        super().__init__()
        self.is_open = False
        self.link, self._contents = button("Details ▸", self._toggle, "link", in_window), holder(contents or vbox())
        self._contents.hide()
        self.setLayout(vbox(self.link, self._contents, spacing=0))

    def _toggle(self) -> None:
        self.is_open = not self.is_open
        self.link.setText("Details ▾" if self.is_open else "Details ▸")
        self._contents.setVisible(self.is_open)
        self.toggled.emit()
