"""The shortcut sheet."""

from collections.abc import Sequence

from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QFormLayout, QLayout, QWidget

from fundus_viewer.gui.commands import GESTURES, MENUS
from fundus_viewer.gui.widgets import STRETCH, Dialog, button, column, label, row

EDGES = (
    "The disc ends at the inner edge of the scleral ring: leave out the white ring, "
    "and any crescent or atrophy beyond it. "
    "The cup ends where the small vessels bend as they cross the rim, not where the pallor ends. "
    "Dashed stretches are where the model is least sure; dots are the points that you have placed, which stay put."
)


class HelpDialog(Dialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, "Keys", 1080, 560)
        keys = {
            title.replace("&", ""): [
                (
                    QKeySequence(c.keys[0]).toString(QKeySequence.SequenceFormat.NativeText).replace("Return", "Enter"),
                    c.text.rstrip("…"),
                )
                for c in commands
                if c.listed and c.keys
            ]
            for title, commands in MENUS.items()
        }
        sections = [
            column(_section("Review", keys["Review"]), STRETCH),
            column(_section("Mouse and arrows", GESTURES), STRETCH),
            column(_section("Outline", keys["Outline"]), STRETCH),
            column(_section("View and study", keys["View"] + keys["Study"]), STRETCH),
        ]
        edges = label("Where the edges lie", "heading"), label(EDGES, wrap=True)
        self.lay_out(*edges, row(*sections), row(STRETCH, button("Close", self.accept, "primary")))


def _section(title: str, lines: Sequence[tuple[str, str]]) -> QLayout:
    form = QFormLayout()
    form.setContentsMargins(0, 10, 10, 0)
    form.setVerticalSpacing(4)
    form.addRow(label(title, "heading"))
    for key, text in lines:
        form.addRow(label(key), label(text, "muted"))
    return form
