"""The study at a glance."""

from collections.abc import Callable

from PySide6.QtWidgets import QFormLayout, QWidget

from fundus_viewer.gui.plots import Histogram
from fundus_viewer.gui.widgets import STRETCH, Dialog, button, label, row
from fundus_viewer.review.session import Session
from fundus_viewer.study.summary import summary_lines


class SummaryDialog(Dialog):
    def __init__(self, parent: QWidget, session: Session, show_range: Callable[[float, float], None]) -> None:
        super().__init__(parent, "Summary", 860, 400)
        rows = list(session.listing.rows.values())
        form = QFormLayout()
        for name, value in summary_lines(rows, session.settings):
            form.addRow(label(name, "muted"), label(value))
        self.histogram = Histogram([each.vcdr for each in rows if each.vcdr is not None], session.settings.vcdr_flag)
        self.histogram.bar_clicked.connect(show_range)
        self.histogram.bar_clicked.connect(self.accept)
        hint = label("Click a bar to list its eyes.", "muted")
        self.lay_out(row(form, self.histogram), row(hint, STRETCH, button("Close", self.accept, "primary")))
