"""What the commands do to an open workbench."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QApplication, QFileDialog, QMenu, QMenuBar

from fundus_viewer.anatomy.analysis import Part
from fundus_viewer.gui.commands import MENUS, Command
from fundus_viewer.gui.dialogs import agreement, export, grid, history, patients, retraining, settings, summary, visits
from fundus_viewer.gui.dialogs.waiting import wait_for
from fundus_viewer.gui.link import Link
from fundus_viewer.gui.looks import BRIGHTNESS_STEPS
from fundus_viewer.gui.preferences import Preferences
from fundus_viewer.gui.widgets import tell
from fundus_viewer.gui.workbench import Workbench
from fundus_viewer.review.listing import Selection
from fundus_viewer.review.session import Session
from fundus_viewer.review.workspace import UNGRADABLE_REASONS
from fundus_viewer.workflows.import_masks import Imported, import_masks
from fundus_viewer.workflows.manage import merge_studies


class Actions(QObject):
    def __init__(self, link: Link, preferences: Preferences) -> None:
        super().__init__(link)
        self.link: Link = link
        self.session: Session = link.session
        self.bench: Workbench = Workbench(link, preferences, self.trigger)
        self.by_name: dict[str, QAction] = {}
        self._retraining: retraining.RetrainingDialog | None = None
        self.session.changed.connect(self._mirror)

    def fill(self, bar: QMenuBar, before: QAction) -> list[QMenu]:
        menus = []
        for title, commands in MENUS.items():
            menus.append(menu := QMenu(title, bar))
            bar.insertMenu(before, menu)
            for command in commands:
                action = self.by_name[command.name] = QAction(command.text, self, checkable=command.checked is not None)
                action.setShortcuts([QKeySequence(key) for key in command.keys])
                action.setAutoRepeat(command.repeats)
                # Only while the photo has the keys, so that typing a note never grades anything.
                action.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
                action.triggered.connect(partial(self._run, command))
                self.bench.view.addAction(action)
                if command.listed:
                    menu.addAction(action)
        self._mirror()
        return menus

    def trigger(self, name: str) -> None:
        self.by_name[name].trigger()

    def _run(self, command: Command, checked: bool = False) -> None:
        if QApplication.activePopupWidget():  # a key meant for an open menu
            self._mirror()
            return
        self.bench.panel.save_note()
        self.bench.view.setFocus()
        if command.name != "cancel":
            self.bench.view.finish_gesture()
        command.run(self)
        self._mirror()

    def _mirror(self) -> None:
        viewer = self.session.viewer
        for command in (command for commands in MENUS.values() for command in commands if command.name in self.by_name):
            if command.checked:
                self.by_name[command.name].setChecked(command.checked(self))
            if command.lead_only:
                self.by_name[command.name].setEnabled(not (viewer.masked or viewer.hide_model))
        if self.by_name:
            self.by_name["lead"].setVisible(self.session.settings.masked or self.session.settings.hide_model)

    def say(self, text: str) -> None:
        self.link.noticed.emit(text)

    def say_replayed(self, verb: str, action: str) -> None:
        self.say(f"{verb}: {action}" if action else "There is nothing to take back on this eye.")

    def accept(self) -> None:
        before = self.session.current
        if self.bench.view.tool == "draw":
            self.bench.view.finish_drawing()
        elif not self.session.accept():
            self.say("There are no outlines to accept yet.")
        elif self.session.current == before:
            left = len(self.session.listing.rows) - self.session.listing.reviewed
            self.say(
                f"That was the last in the list. N goes to the {left} unreviewed."
                if left
                else "Every eye is reviewed. Ctrl+E exports."
            )

    def next_unreviewed(self) -> None:
        if entry_id := self.session.listing.next_unreviewed(self.session.current):
            self.session.go_to(entry_id)
        else:
            self.say("Every eye in the list is reviewed.")

    def ask_why_ungradable(self) -> None:
        if not self.session.can_edit:
            return
        menu = QMenu(self.bench)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addAction("Ungradable because:").setEnabled(False)
        for number, reason in enumerate(UNGRADABLE_REASONS, 1):
            menu.addAction(f"&{number}  {reason.capitalize()}", partial(self.session.mark_ungradable, reason))
        menu.popup(self.bench.view.mapToGlobal(self.bench.view.rect().center()) - menu.rect().center())
        menu.setFocus()  # or the photo's own number keys would win
        menu.aboutToHide.connect(self.bench.view.setFocus)

    def choose_part(self, part: Part) -> None:
        self.bench.view.choose_part(part)
        self.say(f"The arrow keys and W now work on the {part}.")

    def change_reach(self, factor: float) -> None:
        self.bench.view.change_reach(factor)
        self.say(f"A drag reaches {self.bench.view.reach:.0f}° to each side.")

    def point_out(self) -> None:
        if self.session.viewer.hide_model:
            self.say("This study hides the model. W draws the disc.")
        else:
            self.bench.view.whole_field, was = True, self.bench.view.whole_field
            self.bench.view.fit()
            self.bench.view.whole_field = was
            self.bench.view.use_tool("point")

    def mark_no_cup(self) -> None:
        self.bench.view.cancel()
        self.session.mark_no_cup()

    def toggle_field(self) -> None:
        for view in (self.bench.fellow_view, self.bench.view):
            view.whole_field = not self.bench.view.whole_field
            view.fit()

    def toggle_look(self, name: str) -> None:
        setattr(self.bench.looks, name, not getattr(self.bench.looks, name))
        self.bench.refresh()

    def brighten(self, by: int) -> None:
        looks = self.bench.looks
        looks.brightness = min(max(looks.brightness + by, -BRIGHTNESS_STEPS), BRIGHTNESS_STEPS)
        self.say(f"Brightness {looks.brightness:+}" if looks.brightness else "Brightness as photographed")
        self.bench.update()

    def toggle_fellow(self) -> None:
        self.bench.show_fellow(self.bench.fellow_view.isHidden())

    def toggle_adjudication(self) -> None:
        self.session.set_adjudicating(not self.session.adjudicating)
        self.bench.list.show_selection(Selection(filter="Disputed" if self.session.adjudicating else "All"))
        if not self.session.listing.order:
            self.say("No eye is disputed.")

    def toggle_lead(self) -> None:
        self.link.lead = not self.link.lead
        self.link.reload()

    def analyse(self) -> None:
        self.link.reload()
        self.link.analyse()

    def import_masks(self) -> None:
        def report(tally: Imported) -> None:
            self.link.reload()
            tell(self.bench, "Import", "\n".join([tally.summary, *tally.problems[:5]]), "\n".join(tally.problems[5:]))

        if folder := QFileDialog.getExistingDirectory(
            self.bench, f"Masks to import as {self.link.grader}'s corrections"
        ):
            wait_for(self.bench, "Importing", self.link.start_job(import_masks, Path(folder), self.link.grader), report)

    def merge(self) -> None:
        def report(added: int) -> None:
            self.analyse()
            tell(
                self.bench,
                "Merge",
                f"Merged {added} new revisions. Study ▸ Adjudicate shows where the graders disagree.",
            )

        if folder := QFileDialog.getExistingDirectory(self.bench, "A grader's copy of this study"):
            wait_for(self.bench, "Merging", self.link.start_job(merge_studies, [Path(folder)]), report)

    def open_grid(self) -> None:
        if self.session.viewer.hide_model or self.session.adjudicating:
            self.say("The grid accepts the model's proposals, which are not on show now.")
        else:
            grid.GridDialog(self.bench, self.link).open()

    def open_history(self) -> None:
        if self.session.row:
            history.HistoryDialog(self.bench, self.link).open()

    def open_visits(self) -> None:
        row = self.session.row
        if row and len(rows := self.bench.patients().visits(row)) > 1:
            visits.VisitsDialog(self.bench, self.link, rows).open()
        else:
            self.say("No other visit of this eye is known. Study ▸ Patients sets patients and dates.")

    def open_summary(self) -> None:
        summary.SummaryDialog(
            self.bench,
            self.session,
            lambda low, high: self.bench.list.show_selection(Selection(vcdr_range=(low, high))),
        ).open()

    def open_export(self) -> None:
        export.ExportDialog(self.bench, self.link).open()

    def open_patients(self) -> None:
        patients.PatientsDialog(self.bench, self.link).open()

    def open_agreement(self) -> None:
        agreement.AgreementDialog(self.bench, self.link).open()

    def open_settings(self) -> None:
        settings.SettingsDialog(self.bench, self.link).open()

    def open_retraining(self) -> None:
        """One dialog for the study's whole life, so that a run goes on while it is closed."""
        self._retraining = self._retraining or retraining.RetrainingDialog(self.bench, self.link)
        self._retraining.show()
        self._retraining.activateWindow()
