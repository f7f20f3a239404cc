"""Study: what goes in and out, and the lead's jobs."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QDialog, QFileDialog, QWidget

from fundus_viewer.gui.background.controller import StudyController
from fundus_viewer.gui.dialogs.agreement import AgreementDialog
from fundus_viewer.gui.dialogs.export import ExportDialog
from fundus_viewer.gui.dialogs.form import FormDialog
from fundus_viewer.gui.dialogs.importing import ImportDialog
from fundus_viewer.gui.dialogs.patients import PatientsDialog
from fundus_viewer.gui.dialogs.profiles import ProfilesDialog
from fundus_viewer.gui.dialogs.retraining.dialog import RetrainingDialog
from fundus_viewer.gui.dialogs.settings import SettingsDialog
from fundus_viewer.gui.dialogs.summary import SummaryDialog
from fundus_viewer.gui.dialogs.waiting import wait_for
from fundus_viewer.gui.menus.command import Command
from fundus_viewer.gui.screen.grading_screen import GradingScreen
from fundus_viewer.gui.widgets.basics import confirm, tell
from fundus_viewer.review.selection import Selection
from fundus_viewer.workflows.join import join, what_joining_does
from fundus_viewer.workflows.manage import merge_studies


def open_summary(screen: GradingScreen) -> None:
    def list_range(low: float, high: float) -> None:
        screen.photo_list.show_selection(Selection(vcdr_range=(low, high)))

    SummaryDialog(screen, screen.session, list_range).open()


def choose_masks_to_import(screen: GradingScreen) -> None:
    if folder := QFileDialog.getExistingDirectory(screen, "The folder with the masks or outlines"):
        ImportDialog(screen, screen.controller, Path(folder))


def choose_copy_to_merge(screen: GradingScreen) -> None:
    def report(added: int) -> None:
        screen.controller.reload_and_analyse()
        tell(screen, "Merge", f"Merged {added} new revisions. Study ▸ Adjudicate shows where the graders disagree.")

    if folder := QFileDialog.getExistingDirectory(screen, "A grader's copy of this study"):
        job = screen.controller.start_job(merge_studies, screen.controller.folder, [Path(folder)])
        wait_for(screen, "Merging", job, report)


def ask_to_join(screen: GradingScreen) -> None:
    controller = screen.controller

    def start() -> None:
        wait_for(screen, "Joining", controller.start_job(join, controller.folder), lambda _: controller.joined.emit())

    def ask(outcome: str) -> None:
        confirm(screen, "Join the studies", f"{outcome}\n\nEach study is backed up first.", "Join", start)

    controller.worker.run(partial(what_joining_does, controller.folder), ask, screen)


def open_retraining(screen: GradingScreen) -> RetrainingDialog:
    """One dialog for as long as the study is open, so that a run goes on while it is closed."""
    of_study = (each for each in screen.findChildren(RetrainingDialog) if each.study.path == screen.session.study.path)
    dialog = next(of_study, None) or RetrainingDialog(screen, screen.controller)
    dialog.show()
    dialog.activateWindow()
    return dialog


def retrain_now(screen: GradingScreen) -> None:
    open_retraining(screen).start.clicked.emit()


def toggle_adjudication(screen: GradingScreen) -> None:
    session = screen.session
    session.set_adjudicating(not session.adjudicating)
    screen.photo_list.show_selection(Selection(filter="Needs a ruling" if session.adjudicating else "All"))
    if not session.listing.order:
        screen.say("No eye needs a ruling.")


def _opens(dialog: Callable[[QWidget, StudyController], QDialog]) -> Callable[[GradingScreen], None]:
    return lambda screen: dialog(screen, screen.controller).open()


COMMANDS = [
    Command("export", "Export…", ("Ctrl+E",), _opens(ExportDialog)),
    Command("summary", "Summary…", ("S",), open_summary),
    Command(
        "analyse", "Look for new photos and analyse", ("F5",), lambda screen: screen.controller.reload_and_analyse()
    ),
    Command("patients", "Patients…", (), _opens(PatientsDialog)),
    Command("import", "Import masks or outlines…", (), choose_masks_to_import),
    Command("retrain", "Retrain and models…", ("Ctrl+R",), open_retraining, lead_only=True),
    Command("profiles", "Profiles…", (), _opens(ProfilesDialog), lead_only=True),
    Command("retrain now", "", (), retrain_now),
    Command("merge", "Merge a copy…", (), choose_copy_to_merge, lead_only=True),
    Command(
        "join",
        "Join the subfolders' studies…",
        (),
        ask_to_join,
        visible=lambda screen: bool(screen.session.folder.subfolder_studies),
        lead_only=True,
    ),
    Command(
        "adjudicate",
        "Adjudicate",
        (),
        toggle_adjudication,
        checked=lambda screen: screen.session.adjudicating,
        lead_only=True,
    ),
    Command("agreement", "Agreement…", (), _opens(AgreementDialog), lead_only=True),
    Command("form", "The study's own fields…", (), _opens(FormDialog), lead_only=True),
    Command("settings", "Settings…", (), _opens(SettingsDialog), lead_only=True),
    Command(
        "lead",
        "Act as the study's lead",
        (),
        lambda screen: screen.controller.toggle_lead(),
        checked=lambda screen: screen.controller.is_lead,
        visible=lambda screen: screen.session.settings.masked or screen.session.settings.hide_model,
    ),
]
