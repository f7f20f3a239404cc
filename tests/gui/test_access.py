"""What small screens, screen readers and the Tab key need."""

import pytest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QDialog,
    QLineEdit,
    QPlainTextEdit,
    QSlider,
    QTableView,
    QWidget,
)

from fundus_viewer.gui.menus.menu_bar import MENUS
from fundus_viewer.study.form import FormField
from fundus_viewer.study.opening import open_study
from harness.samples import run
from harness.window import DIALOGS, pause

CONTROLS = (QAbstractButton, QAbstractSpinBox, QComboBox, QLineEdit, QPlainTextEdit, QSlider, QTableView)


def nameless(root):
    """Less the parts of other controls, such as a spin box's line."""
    controls = (each for each in root.findChildren(QWidget) if isinstance(each, CONTROLS) and each.isVisible())
    own = (each for each in controls if not isinstance(each.parent(), CONTROLS))
    return [each for each in own if not (each.accessibleName() or (isinstance(each, QAbstractButton) and each.text()))]


def test_every_control_has_a_name_and_every_dialog_fits_a_small_screen(sit_down, folder):
    assert run("patients", folder, "--pattern", "{patient}_{eye}_{visit}", "--grader", "Lead") == 0
    grader = sit_down(folder)
    grader.press("Right", "H")
    assert nameless(grader.window) == []
    for command in DIALOGS:
        grader.choose(command)
        dialog = grader.dialog(QDialog)
        assert nameless(dialog) == [], command
        assert dialog.screen().availableGeometry().contains(dialog.rect()), command
        dialog.reject()


@pytest.mark.parametrize("size", [(1366, 700), (960, 480)])
def test_the_photo_keeps_most_of_the_width_and_no_tool_is_hidden(grader, size):
    grader.window.resize(*size)
    pause(0.1)
    assert grader.window.size().toTuple() == size and grader.view.width() > size[0] / 2
    tools = grader.window.tool_bar
    assert all(tools.widgetForAction(action).isVisible() for action in tools.actions())


def test_tab_goes_from_the_photo_down_the_panel_and_escape_leads_back(sit_down, folder):
    open_study(folder).set(form=(FormField(name="iop", label="IOP", kind="number"),))
    grader, visited = sit_down(folder), []
    grader.control("IOP")
    while not visited or visited[-1] != "Ungradable…":
        grader.press("Tab")
        focused = QApplication.focusWidget()
        visited.append(focused.accessibleName() or focused.text())
    landmarks = ["Eye", "Quality", "Haemorrhage", "Refer", "IOP", "Note", "Ungradable…"]
    assert [name for name in visited if name in landmarks] == landmarks, visited
    assert visited[0] == "Eye"
    grader.press("Esc")
    assert QApplication.focusWidget() is grader.view


def test_no_key_has_two_jobs_and_tooltips_give_them(grader):
    keys = [key for commands in MENUS.values() for command in commands for key in command.keys]
    assert len(keys) == len(set(keys))
    assert [grader.control(name).toolTip().rpartition(" ")[2] for name in ("Heatmap", "Export")] == ["(H)", "(Ctrl+E)"]
