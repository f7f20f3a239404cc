"""Putting the commands into the menu bar and onto the keys."""

from functools import partial

from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QApplication, QMenu, QMenuBar

from fundus_viewer.gui.menus import context_menus, outline_menu, review_menu, study_menu, view_menu
from fundus_viewer.gui.menus.command import Command
from fundus_viewer.gui.screen.grading_screen import GradingScreen

MENUS = {
    "&Review": review_menu.COMMANDS,
    "&Outline": outline_menu.COMMANDS,
    "&View": view_menu.COMMANDS,
    "&Study": study_menu.COMMANDS,
}
_PAGING = ("grow", "shrink", "next", "previous")


class StudyMenus(QObject):
    """The menus that exist only while a study is open."""

    def __init__(self, screen: GradingScreen, bar: QMenuBar, before: QAction) -> None:
        super().__init__(screen)
        self._screen = screen
        self._menus = [QMenu(title, bar) for title in MENUS]
        self.actions: dict[str, QAction] = {}  # by the command's name
        for menu, commands in zip(self._menus, MENUS.values(), strict=True):
            bar.insertMenu(before, menu)
            for command in commands:
                self.actions[command.name] = self._action(command)
                if command.text and command.in_menu_bar:
                    menu.addAction(self.actions[command.name])
        screen.command_requested.connect(self.trigger)
        screen.view.menu_requested.connect(partial(context_menus.show_on_photo, screen, self.actions))
        screen.photo_list.menu_requested.connect(partial(context_menus.show_in_list, screen, self.actions))
        screen.editor.tool_changed.connect(self._mirror)
        self._waiting: list[Command] = []  # for the photo of the current eye
        self._has_refused = False
        screen.session.leaving.connect(self._drop_waiting)
        screen.session.changed.connect(self._mirror)
        screen.session.changed.connect(self._run_waiting)
        self._mirror()

    def trigger(self, name: str) -> None:
        self.actions[name].trigger()

    def remove(self) -> None:
        for menu in self._menus:
            menu.deleteLater()

    def _action(self, command: Command) -> QAction:
        action = QAction(command.text, self, checkable=command.checked is not None)
        action.setShortcuts([QKeySequence(key) for key in command.keys])
        action.setAutoRepeat(command.repeats)
        # Only while the photo has the keys, so that typing a note never grades anything.
        action.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        action.triggered.connect(partial(self._run, command))
        self._screen.view.addAction(action)
        return action

    def _run(self, command: Command, checked: bool = False) -> None:
        if not QApplication.activePopupWidget():  # or the key was meant for an open menu
            self._screen.panel.save_typed()
            self._screen.view.setFocus()
            if command.finishes_drag:
                self._screen.view.finish_drag()
            if command.name not in _PAGING:
                self._screen.let_arrows_page(False)
            if self._screen.session.is_loading and command.while_loading != "act" and not self._screen.arrows_page:
                self._hold_back(command)
            else:
                command.run(self._screen)
        self._mirror()

    def _hold_back(self, command: Command) -> None:
        """Keys after a refused one were meant for the next eye, or for a menu."""
        self._has_refused |= command.while_loading == "refuse"
        if self._has_refused:
            self._screen.say("The photo has not loaded yet. Press that again once you see it.")
        else:
            self._waiting.append(command)

    def _run_waiting(self) -> None:
        if self._screen.session.shown:
            waiting, self._waiting, self._has_refused = self._waiting, [], False
            for command in waiting:
                command.run(self._screen)

    def _drop_waiting(self) -> None:
        if self._waiting:
            self._screen.say("You moved on before that photo had loaded, so your keys for it did nothing.")
        self._waiting, self._has_refused = [], False

    def _mirror(self) -> None:
        is_restricted = bool(self._screen.session.viewer.restrictions)
        has_an_eye = self._screen.session.row is not None
        for commands in MENUS.values():
            for command in commands:
                action = self.actions[command.name]
                if command.checked:
                    action.setChecked(command.checked(self._screen))
                if command.visible:
                    action.setVisible(command.visible(self._screen))
                needs_an_eye = command.while_loading != "act"
                action.setEnabled(not (command.lead_only and is_restricted) and (has_an_eye or not needs_an_eye))
