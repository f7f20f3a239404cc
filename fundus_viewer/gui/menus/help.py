"""The shortcut sheet, which reads its keys from the menus."""

from collections.abc import Sequence

from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QFormLayout, QFrame, QGridLayout, QLayout, QScrollArea, QWidget

from fundus_viewer.gui.menus import outline_menu, review_menu, study_menu, view_menu
from fundus_viewer.gui.menus.command import Command
from fundus_viewer.gui.widgets.basics import STRETCH, Dialog, button, hbox, holder, label, named, vbox

EDGES = (
    "The disc ends at the inner edge of the scleral ring: leave out the white ring, "
    "and any crescent or atrophy beyond it. "
    "The cup ends where the small vessels bend as they cross the rim, not where the pallor ends. "
    "Dashed stretches are where the model is least sure; dots are the points that you have placed, which stay put."
)
GESTURES = [
    ("Drag on the disc", "Pull the nearer outline"),
    ("Shift+drag", "Grow or shrink it"),
    ("Ctrl+drag", "Move it"),
    ("Right-drag", "Redraw a stretch"),
    ("Right-click", "Place or remove a finding"),
    ("Drag elsewhere", "Pan"),
    ("Wheel", "Zoom"),
    ("Ctrl+wheel", "Reach of a drag"),
    ("Hold Space", "Hide all overlays"),
    ("Shift+arrow", "Push that edge out"),
    ("Alt+arrow", "Pull that edge in"),
    ("Ctrl+arrow", "Move the outline"),
]


class HelpDialog(Dialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, "Keys", 920, 690)
        sections = QGridLayout()
        sections.addLayout(_section("Review", _keys(review_menu.COMMANDS)), 0, 0)
        sections.addLayout(_section("Outline", _keys(outline_menu.COMMANDS)), 0, 1)
        sections.addLayout(_section("View and study", _keys(view_menu.COMMANDS + study_menu.COMMANDS)), 0, 2)
        sections.addLayout(_section("Mouse and arrows", GESTURES), 1, 0, 1, 3)
        sheet = named(QScrollArea(widgetResizable=True), "Keys")
        sheet.setFrameShape(QFrame.Shape.NoFrame)
        sheet.setWidget(holder(vbox(label("Where the edges lie", "heading"), label(EDGES, wrap=True), sections)))
        self.lay_out(sheet, hbox(STRETCH, button("Close", self.accept, "primary")))


def _keys(commands: Sequence[Command]) -> list[tuple[str, str]]:
    lines = []
    for command in commands:
        if command.text and command.keys:
            key = QKeySequence(command.keys[0]).toString(QKeySequence.SequenceFormat.NativeText)
            lines.append((key.replace("Return", "Enter"), command.text.rstrip("…")))
    return lines


def _section(title: str, lines: Sequence[tuple[str, str]]) -> QLayout:
    form = QFormLayout()
    form.setContentsMargins(0, 10, 10, 0)
    form.setVerticalSpacing(4)
    form.addRow(label(title, "heading"))
    for key, text in lines:
        form.addRow(label(key), label(text, "muted"))
    return vbox(form, STRETCH)
