"""The line under the toolbar, which says what the tool in hand does. It never changes its height."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QRadioButton, QWidget

from fundus_viewer.gui.widgets.basics import button, hbox
from fundus_viewer.gui.widgets.compact import OneLine
from fundus_viewer.review.editor import Editor
from fundus_viewer.review.tools.draw import DrawTool


class GuidanceBar(QWidget):
    def __init__(self, editor: Editor, request: Callable[[str], None]) -> None:
        super().__init__()
        self._editor, self._request = editor, request
        self.text = OneLine(name="Guidance")
        self.marks = {name: QRadioButton(name.capitalize()) for name in ("disc", "cup")}
        for name, choice in self.marks.items():
            choice.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            choice.clicked.connect(partial(self._choose, name))
        self.finish = button("Finish", partial(request, "finish"), "primary", in_window=True, tip="Enter")
        self.cancel = button("Cancel", partial(request, "cancel"), in_window=True, tip="Esc")
        layout = hbox(*self.marks.values(), self.finish, self.cancel, self.text)
        layout.setContentsMargins(10, 2, 10, 2)
        layout.setStretchFactor(self.text, 1)
        self.setLayout(layout)
        self.setFixedHeight(self.finish.sizeHint().height() + 4)
        editor.changed.connect(self.refresh)
        self.refresh()

    def refresh(self) -> None:
        tool = self._editor.tool
        self.text.setText(self._editor.guidance)
        for name, choice in self.marks.items():
            choice.setVisible(isinstance(tool, DrawTool))
            choice.setChecked(name == self._editor.options.mark)
        self.finish.setVisible(tool.takes_enter)
        self.finish.setEnabled(tool.can_finish)
        self.cancel.setVisible(tool.is_brief)
        self.cancel.setText(tool.way_out)

    def _choose(self, mark: str, checked: bool = True) -> None:
        self._request(mark)
