"""Review: moving through the list, verdicts and findings."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMenu

from fundus_viewer.gui.dialogs.grid import GridDialog
from fundus_viewer.gui.dialogs.history import HistoryDialog
from fundus_viewer.gui.menus.command import Command
from fundus_viewer.gui.screen.grading_screen import GradingScreen
from fundus_viewer.review import decisions
from fundus_viewer.review.shown_eye import ShownEye
from fundus_viewer.study.form import unanswered
from fundus_viewer.study.revisions import FINDINGS
from fundus_viewer.wording import capitalised


def accept(screen: GradingScreen) -> None:
    session, before = screen.session, screen.session.current
    if screen.editor.tool.takes_enter:
        screen.editor.confirm(screen.view.visible_box())
    elif unsaved := screen.panel.own_fields.unsaved:
        screen.panel.ask_for(unsaved[0])
    elif session.editable and (due := session.editable.verdicts_due):
        screen.say(f"{capitalised('; '.join(due))}: give your verdict first.")
    elif session.editable and session.editable.can_be_accepted and (fields := session.editable.answers_due):
        screen.say(f"Required first: {', '.join(field.label for field in fields)}.")
        screen.panel.ask_for(fields[0])
    elif not session.decide_and_go_on(decisions.accept):
        screen.say("There are no outlines to accept yet.")
    elif session.current == before:
        if unreviewed := session.listing.awaiting:
            screen.say(f"That was the last in the list. N goes to the {unreviewed} unreviewed.")
        else:
            screen.say("Every eye is reviewed. Export saves the report.")


def finish_and_accept(screen: GradingScreen) -> None:
    """Enter only finishes a drawing, but a click on Accept means what it says."""
    editor = screen.editor
    if editor.tool.takes_enter and editor.tool.clicks:
        editor.confirm(screen.view.visible_box())
    elif editor.tool.takes_enter:
        editor.cancel()
    if not editor.tool.takes_enter:
        accept(screen)


def go_to_unreviewed(screen: GradingScreen) -> None:
    if entry_id := screen.session.listing.next_unreviewed(screen.session.current):
        screen.session.go_to(entry_id)
    else:
        screen.say("Every eye in the list is reviewed.")


def ask_why_ungradable(screen: GradingScreen) -> None:
    if not screen.session.editable:
        return
    menu = QMenu(screen)
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    menu.addAction("Ungradable because:").setEnabled(False)
    for number, reason in enumerate(decisions.UNGRADABLE_REASONS, 1):
        menu.addAction(f"&{number}  {reason.capitalize()}", partial(_call_ungradable, screen, reason))
    menu.popup(screen.view.mapToGlobal(screen.view.rect().center()) - menu.rect().center())
    menu.setFocus()  # or the photo's own number keys would win
    menu.aboutToHide.connect(screen.view.setFocus)


def open_grid(screen: GradingScreen) -> None:
    if screen.session.viewer.hide_model or screen.session.adjudicating:
        screen.say("The grid accepts the model's proposals, which are not on show now.")
    elif unanswered(screen.session.settings.form, answers=()):
        screen.say("The grid cannot accept eyes in this study, since each has required fields to fill in.")
    else:
        GridDialog(screen, screen.controller).open()


def open_history(screen: GradingScreen) -> None:
    if screen.session.row:
        HistoryDialog(screen, screen.controller).open()


def _call_ungradable(screen: GradingScreen, reason: str) -> None:
    screen.session.decide_and_go_on(decisions.call_ungradable, reason)


def _verdict(name: str, text: str, key: str, decide: Callable[[ShownEye], decisions.Decision]) -> Command:
    return Command(name, text, (key,), lambda screen: screen.session.decide(decide), while_loading="wait")


COMMANDS = [
    Command("accept", "Accept and go on", ("Return", "Enter"), accept, while_loading="refuse"),
    Command("accept by mouse", "Accept", (), finish_and_accept, while_loading="refuse", in_menu_bar=False),
    Command("next", "Next", ("Right", "PgDown"), lambda screen: screen.session.step(1), repeats=True),
    Command("previous", "Previous", ("Left", "PgUp"), lambda screen: screen.session.step(-1), repeats=True),
    Command("next unreviewed", "Next unreviewed", ("N",), go_to_unreviewed),
    _verdict("flag", "Flag", "F", decisions.toggle_flag),
    Command("ungradable", "Ungradable…", ("U",), ask_why_ungradable, while_loading="refuse"),
    _verdict("tilt", "Tilt verdict", "T", decisions.cycle_tilt),
    _verdict("eye", "Right or left eye", "E", decisions.cycle_eye),
    _verdict("size", "Disc size, for DDLS", "K", decisions.cycle_disc_size),
    *(
        _verdict(name, text, str(number), partial(decisions.toggle_finding, name=name))
        for number, (name, text) in enumerate(FINDINGS.items(), 1)
    ),
    Command("note", "Note", ("M",), lambda screen: screen.panel.note.setFocus()),
    Command("grid", "Accept many easy eyes at once…", ("G",), open_grid),
    Command("history", "History…", ("J",), open_history),
    Command("find", "Find", ("Ctrl+F",), lambda screen: screen.photo_list.search.setFocus()),
    Command("order", "Sort by…", ("Ctrl+1",), lambda screen: screen.photo_list.order.showPopup()),
    Command("filter", "Show only…", ("Ctrl+2",), lambda screen: screen.photo_list.filter.showPopup()),
]
