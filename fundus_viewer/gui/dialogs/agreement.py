"""Agreement between graders, and with the model."""

from functools import partial

from PySide6.QtWidgets import QWidget

from fundus_viewer.exchange.readout import agreement_table
from fundus_viewer.gui.background.controller import StudyController
from fundus_viewer.gui.widgets import theme
from fundus_viewer.gui.widgets.basics import STRETCH, Dialog, button, hbox, label
from fundus_viewer.gui.widgets.compact import Details
from fundus_viewer.gui.widgets.plot import Plot
from fundus_viewer.gui.widgets.table import Table
from fundus_viewer.study.agreement import MODEL, Agreement, agreements
from fundus_viewer.study.folders import Folder
from fundus_viewer.study.outbox import Outbox
from fundus_viewer.study.statistics import bland_altman

_NOTE = "Two graders who accept one proposal agree trivially, so assisted and unassisted gradings are kept apart."


class AgreementDialog(Dialog):
    def __init__(self, parent: QWidget, controller: StudyController) -> None:
        super().__init__(parent, "Agreement", 1180, 600)
        self._pairs: list[Agreement] = []
        self.table, self.plot = Table("Pairs of readers"), Plot("mean vCDR", "first less second")
        self._note = label("Working it out…", "muted", wrap=True)
        self.table.setMaximumHeight(200)
        self.table.hide_behind(details := Details(), "disc Dice", "cup Dice", "model")
        self.table.selectionModel().currentRowChanged.connect(self._draw)
        self.lay_out(self.table, details, self.plot, self._note, hbox(STRETCH, button("Close", self.accept, "primary")))
        controller.worker.run(partial(_read, controller.folder, controller.masked_as), self._fill, self)

    def _fill(self, pairs: list[Agreement]) -> None:
        self._pairs = pairs
        header, *lines = agreement_table(pairs)
        self.table.fill([[*header, "model"], *map(_with_model_last, lines)])
        self.table.selectRow(0)
        self._note.setText(_NOTE if pairs else "No eye has a final grading yet.")

    def _draw(self) -> None:
        self.plot.clear()
        if self.table.selected is not None:
            vcdrs = self._pairs[self.table.selected].vcdrs
            self.plot.plot(
                vcdrs.mean(axis=1),
                vcdrs[:, 0] - vcdrs[:, 1],
                pen=None,
                symbol="o",
                symbolSize=7,
                symbolBrush=theme.ACCENT,
                symbolPen=None,
            )
            for level in bland_altman(vcdrs) or ():
                self.plot.level(level)
            self.plot.setXRange(0, 1)


def _with_model_last(line: list[str]) -> list[str]:
    first, second, *figures = line
    if second.startswith(MODEL):
        return [first, "the model", *figures, second.removeprefix(MODEL)]
    return [*line, ""]


def _read(folder: Folder, grader: str | None) -> list[Agreement]:
    for study in folder.studies:
        Outbox(study).deliver()
    return agreements(folder.unmasked_for(grader))
