"""Outline: undo, the tools, and the keys that move an edge."""

from functools import partial

from fundus_viewer.anatomy.lesions import ATROPHY, SPOT_FINDINGS
from fundus_viewer.anatomy.outline import Point
from fundus_viewer.gui.menus.command import Command
from fundus_viewer.gui.screen.bars import RIVAL_KEYS
from fundus_viewer.gui.screen.grading_screen import GradingScreen
from fundus_viewer.review import decisions
from fundus_viewer.review.tools.atrophy import AtrophyTool
from fundus_viewer.review.tools.draw import DrawTool
from fundus_viewer.review.tools.ellipse import EllipseTool
from fundus_viewer.review.tools.place import FOVEA
from fundus_viewer.review.tools.point import PointTool
from fundus_viewer.review.tools.pull import PullTool
from fundus_viewer.review.tools.ruler import RulerTool
from fundus_viewer.review.tools.tool import Grip, Tool
from fundus_viewer.study.revisions import in_words

PLACING = tuple(f"place {name}" for name in (*SPOT_FINDINGS, ATROPHY, FOVEA))
_on_the_photo = partial(Command, while_loading="wait")
_NOTHING_TO_UNDO = "There is nothing to take back on this eye."
_ARROWS = {"Up": (0, -1), "Down": (0, 1), "Left": (-1, 0), "Right": (1, 0)}
_WITH_ARROWS: dict[str, tuple[Grip, float]] = {"Shift": ("pull", 1), "Alt": ("pull", -1), "Ctrl": ("move", 1)}


def undo(screen: GradingScreen) -> None:
    if screen.editor.take_back_click():
        return
    action = screen.session.undo()
    screen.say(f"Undid: {action}" if action else _NOTHING_TO_UNDO)


def redo(screen: GradingScreen) -> None:
    action = screen.session.redo()
    screen.say(f"Redid: {action}" if action else _NOTHING_TO_UNDO)


def choose_mark(screen: GradingScreen, name: str) -> None:
    screen.editor.choose_mark(name)
    screen.say(f"Draw and the arrow keys now work on the {name}.")


def nudge(screen: GradingScreen, grip: Grip, amount: float, towards: Point = (0, 0)) -> None:
    screen.view.forget_hover()  # its band would point at a place that the keys do not touch
    screen.editor.nudge(grip, towards, amount)


def swell_or_page(screen: GradingScreen, upwards: bool) -> None:
    if screen.arrows_page:
        screen.session.step(-1 if upwards else 1)
    else:
        nudge(screen, "swell", 0.5 if upwards else -0.5)


def change_reach(screen: GradingScreen, factor: float) -> None:
    screen.editor.change_reach(factor)
    screen.say(f"A drag reaches {screen.editor.options.reach:.0f}° to each side.")


def point_out(screen: GradingScreen) -> None:
    if screen.session.viewer.hide_model:
        screen.say("This study hides the model. Draw outlines the disc.")
    else:
        screen.view.fit_whole_field()
        screen.editor.toggle(PointTool)


def call_cup_absent(screen: GradingScreen) -> None:
    screen.editor.cancel()
    screen.session.decide(decisions.call_absent, "cup")


def toggle_unjudgeable(screen: GradingScreen) -> None:
    screen.editor.cancel()
    session, last = screen.session, screen.session.recorder.last_step
    if last and last.action == decisions.CALLED_UNJUDGEABLE and last.touches(session.current or "", session.line):
        session.undo()  # which brings the cup back as it was
    else:
        session.decide(decisions.toggle_unjudgeable)


def start_placing(screen: GradingScreen, spot: str) -> None:
    if spot == FOVEA:
        screen.view.fit_whole_field()
    screen.editor.start_placing(spot)


def _tool(name: str, text: str, keys: tuple[str, ...], tool: type[Tool]) -> Command:
    return _on_the_photo(
        name,
        text,
        keys,
        lambda screen: screen.editor.toggle(tool),
        checked=lambda screen: isinstance(screen.editor.tool, tool),
    )


def pick_rival(screen: GradingScreen, number: int) -> None:
    screen.session.decide(decisions.pick_rival, number)


def _arrow_command(modifier: str, arrow: str) -> Command:
    keys, (grip, amount) = f"{modifier}+{arrow}", _WITH_ARROWS[modifier]
    return _on_the_photo(
        keys, "", (keys,), partial(nudge, grip=grip, amount=amount, towards=_ARROWS[arrow]), repeats=True
    )


COMMANDS = [
    Command("undo", "Undo", ("Ctrl+Z",), undo),
    Command("redo", "Redo", ("Ctrl+Shift+Z", "Ctrl+Y"), redo),
    _on_the_photo("cup", "Work on the cup", ("C",), partial(choose_mark, name="cup")),
    _on_the_photo("disc", "Work on the disc", ("D",), partial(choose_mark, name="disc")),
    _on_the_photo("grow", "Grow", ("Up",), partial(swell_or_page, upwards=True), repeats=True),
    _on_the_photo("shrink", "Shrink", ("Down",), partial(swell_or_page, upwards=False), repeats=True),
    *(_arrow_command(modifier, arrow) for modifier in _WITH_ARROWS for arrow in _ARROWS),
    Command("shorter", "Shorter reach", ("[",), partial(change_reach, factor=1 / 1.3), repeats=True),
    Command("longer", "Longer reach", ("]",), partial(change_reach, factor=1.3), repeats=True),
    _tool("adjust", "Adjust by dragging", ("Shift+A",), PullTool),
    _tool("draw", "Draw by clicks", ("W",), DrawTool),
    _tool("ellipse", "Ellipses", ("Shift+E",), EllipseTool),
    _tool("ruler", "Ruler", ("Shift+R",), RulerTool),
    *(
        _on_the_photo(f"place {name}", f"Place a {in_words(name)}", (f"Alt+{key}",), partial(start_placing, spot=name))
        for key, name in enumerate(SPOT_FINDINGS, 1)
    ),
    _tool("place atrophy", "Outline atrophy", ("Alt+4",), AtrophyTool),
    _on_the_photo("place fovea", "Place the fovea", ("Shift+F",), partial(start_placing, spot=FOVEA)),
    _on_the_photo("point", "Point out the disc", ("P",), point_out),
    _on_the_photo("no cup", "No cup", ("0",), call_cup_absent),
    _on_the_photo("unjudgeable", "The cup cannot be judged", ("Q",), toggle_unjudgeable),
    _on_the_photo(
        "reset",
        "Reset to the automatic outlines",
        ("Backspace",),
        lambda screen: screen.session.decide(decisions.reset),
    ),
    Command("finish", "", (), lambda screen: screen.editor.confirm(screen.view.visible_box())),
    Command("cancel", "", ("Esc",), lambda screen: screen.view.cancel(), finishes_drag=False),
    *(
        _on_the_photo(f"pick {key}", "", (key,), partial(pick_rival, number=number))
        for number, key in enumerate(RIVAL_KEYS)
    ),
    _on_the_photo("average", "", ("A",), lambda screen: screen.session.decide(decisions.average_rivals)),
]
