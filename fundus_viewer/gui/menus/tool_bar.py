"""The toolbar: the commands that a mouse needs most, each with an icon and a label."""

from collections.abc import Mapping
from typing import NamedTuple

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QIcon
from PySide6.QtWidgets import QMenu, QToolBar, QToolButton

from fundus_viewer.files import bundled
from fundus_viewer.gui.menus.outline_menu import PLACING


class _Button(NamedTuple):
    name: str  # its command's, and its icon's
    label: str
    tip: str
    menu: tuple[str, ...] = ()  # commands; then it has none of its own


_MORE_VIEWS = (
    "zoom in",
    "zoom out",
    "brighter",
    "darker",
    "calipers",
    "ghost",
    "inset",
    "stereo",
    "fellow",
    "visits",
    "photo_list",
)
_GROUPS = [
    [_Button("open", "Open", "Open a folder of photos")],
    [
        _Button("adjust", "Adjust", "Drag the outlines"),
        _Button("draw", "Draw", "Draw the disc or the cup anew, by clicks"),
        _Button("ellipse", "Ellipse", "Grade with ellipses"),
        _Button("mark", "Mark", "Place a finding, the fovea, or a disc that was missed", (*PLACING, "point")),
        _Button("ruler", "Ruler", "Measure between two points"),
    ],
    [_Button("undo", "Undo", "Undo on this eye"), _Button("redo", "Redo", "Redo on this eye")],
    [
        _Button("field", "Overview", "Show the whole photo, with the fovea"),
        _Button("red_free", "Red-free", "Show the green channel alone"),
        _Button("contrast", "Contrast", "Enhance the contrast"),
        _Button("axes", "Tilt", "Show the disc's axes and ovality"),
        _Button("heatmap", "Heatmap", "Show what speaks for a tilt to the model"),
        _Button("more", "Views", "More ways of looking", _MORE_VIEWS),
    ],
    [
        _Button("export", "Export", "Save the report, masks or PDFs"),
        _Button("retrain", "Retrain", "Teach the model your corrections"),
    ],
]


class ToolBar(QToolBar):
    def __init__(self, actions: Mapping[str, QAction]) -> None:
        super().__init__("Tools", movable=False, iconSize=QSize(22, 22))
        self.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextUnderIcon)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)  # which would offer to hide it
        for number, group in enumerate(_GROUPS):
            if number:
                self.addSeparator()
            for button in group:
                self._add(button, actions)

    def _add(self, button: _Button, actions: Mapping[str, QAction]) -> None:
        action = QAction(self) if button.menu else actions[button.name]
        action.setIcon(QIcon(str(bundled("resources") / "icons" / f"{button.name}.svg")))
        action.setIconVisibleInMenu(False)
        action.setIconText(button.label)
        key = action.shortcut().toString(action.shortcut().SequenceFormat.NativeText)
        action.setToolTip(f"{button.tip} ({key})" if key else button.tip)
        self.addAction(action)
        widget = self.widgetForAction(action)
        assert isinstance(widget, QToolButton)
        widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        widget.setAccessibleName(button.label)
        if button.menu:
            menu = QMenu(self)
            menu.addActions([actions[name] for name in button.menu])
            action.setMenu(menu)
            widget.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
