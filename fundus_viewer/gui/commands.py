"""Every command with its keys. The menus and the shortcut sheet both come from this one table."""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from fundus_viewer.gui.bars import RIVAL_KEYS
from fundus_viewer.study.records import FINDINGS

if TYPE_CHECKING:
    from fundus_viewer.gui.actions import Actions


class Command(NamedTuple):
    name: str
    text: str
    keys: tuple[str, ...]
    run: "Callable[[Actions], object]"
    checked: "Callable[[Actions], bool] | None" = None
    repeats: bool = False  # while its key is held
    lead_only: bool = False  # it would show one grader's work to another
    listed: bool = True


def _look(name: str, text: str, key: str) -> Command:
    return Command(name, text, (key,), lambda a: a.toggle_look(name), lambda a: getattr(a.bench.looks, name))


def _finding(number: int, name: str) -> Command:
    return Command(name, FINDINGS[name], (str(number),), lambda a: a.session.toggle_finding(name))


def _pick(number: int) -> Command:
    return Command(
        f"pick {RIVAL_KEYS[number]}", "", (RIVAL_KEYS[number],), lambda a: a.session.pick_rival(number), listed=False
    )


def _arrows(key: str, towards: tuple[int, int]) -> list[Command]:
    return [
        Command(
            f"push {key}",
            "",
            (f"Shift+{key}",),
            lambda a: a.bench.view.nudge("drag", towards, 1),
            repeats=True,
            listed=False,
        ),
        Command(
            f"pull {key}",
            "",
            (f"Alt+{key}",),
            lambda a: a.bench.view.nudge("drag", towards, -1),
            repeats=True,
            listed=False,
        ),
        Command(
            f"move {key}",
            "",
            (f"Ctrl+{key}",),
            lambda a: a.bench.view.nudge("move", towards, 1),
            repeats=True,
            listed=False,
        ),
    ]


_SIDES = {"Up": (0, -1), "Down": (0, 1), "Left": (-1, 0), "Right": (1, 0)}

MENUS: dict[str, list[Command]] = {
    "&Review": [
        Command("accept", "Accept and go on", ("Return", "Enter"), lambda a: a.accept()),
        Command("next", "Next", ("Right", "PgDown"), lambda a: a.session.step(1), repeats=True),
        Command("previous", "Previous", ("Left", "PgUp"), lambda a: a.session.step(-1), repeats=True),
        Command("next unreviewed", "Next unreviewed", ("N",), lambda a: a.next_unreviewed()),
        Command("flag", "Flag", ("F",), lambda a: a.session.toggle_flag()),
        Command("ungradable", "Ungradable…", ("U",), lambda a: a.ask_why_ungradable()),
        Command("tilt", "Tilt verdict", ("T",), lambda a: a.session.cycle_tilt()),
        Command("eye", "Right or left eye", ("E",), lambda a: a.session.cycle_eye()),
        Command("size", "Disc size, for DDLS", ("K",), lambda a: a.session.cycle_disc_size()),
        *(_finding(number, name) for number, name in enumerate(FINDINGS, 1)),
        Command("note", "Note", ("M",), lambda a: a.bench.panel.note.setFocus()),
        Command("grid", "Grid of easy eyes…", ("G",), lambda a: a.open_grid()),
        Command("history", "History…", ("J",), lambda a: a.open_history()),
        Command("find", "Find", ("Ctrl+F",), lambda a: a.bench.list.search.setFocus()),
        Command("order", "Sort by…", ("Ctrl+1",), lambda a: a.bench.list.order.showPopup()),
        Command("filter", "Show only…", ("Ctrl+2",), lambda a: a.bench.list.filter.showPopup()),
    ],
    "&Outline": [
        Command("undo", "Undo", ("Ctrl+Z",), lambda a: a.say_replayed("Undid", a.session.undo())),
        Command("redo", "Redo", ("Ctrl+Shift+Z", "Ctrl+Y"), lambda a: a.say_replayed("Redid", a.session.redo())),
        Command("cup", "Work on the cup", ("C",), lambda a: a.choose_part("cup")),
        Command("disc", "Work on the disc", ("D",), lambda a: a.choose_part("disc")),
        Command("grow", "Grow", ("Up",), lambda a: a.bench.view.nudge("swell", (0, 0), 0.5), repeats=True),
        Command("shrink", "Shrink", ("Down",), lambda a: a.bench.view.nudge("swell", (0, 0), -0.5), repeats=True),
        *(command for key, towards in _SIDES.items() for command in _arrows(key, towards)),
        Command("shorter", "Shorter reach", ("[",), lambda a: a.change_reach(1 / 1.3), repeats=True),
        Command("longer", "Longer reach", ("]",), lambda a: a.change_reach(1.3), repeats=True),
        Command("draw", "Draw by clicks", ("W",), lambda a: a.bench.view.use_tool("draw")),
        Command("point", "Point out the disc", ("P",), lambda a: a.point_out()),
        Command("no cup", "No cup", ("0",), lambda a: a.mark_no_cup()),
        Command("reset", "Reset to the proposal", ("Backspace",), lambda a: a.session.reset()),
        Command("cancel", "", ("Esc",), lambda a: a.bench.view.cancel(), listed=False),
        *(_pick(number) for number in range(len(RIVAL_KEYS))),
        Command("average", "", ("A",), lambda a: a.session.average_rivals(), listed=False),
    ],
    "&View": [
        Command("field", "Whole field", ("Z",), lambda a: a.toggle_field(), lambda a: a.bench.view.whole_field),
        Command("zoom in", "Zoom in", ("+", "="), lambda a: a.bench.view.zoom_by(1.25), repeats=True),
        Command("zoom out", "Zoom out", ("-",), lambda a: a.bench.view.zoom_by(0.8), repeats=True),
        _look("heatmap", "Tilt heatmap", "H"),
        _look("red_free", "Red-free", "R"),
        _look("contrast", "Enhance contrast", "X"),
        Command("brighter", "Brighter", ("B",), lambda a: a.brighten(1)),
        Command("darker", "Darker", ("Shift+B",), lambda a: a.brighten(-1)),
        _look("calipers", "Calipers", "V"),
        _look("ghost", "The model's proposal", "O"),
        _look("inset", "Inset of the field", "I"),
        Command(
            "fellow", "Fellow eye", ("L",), lambda a: a.toggle_fellow(), lambda a: not a.bench.fellow_view.isHidden()
        ),
        Command("visits", "Visits…", ("Y",), lambda a: a.open_visits()),
    ],
    "&Study": [
        Command("export", "Export…", ("Ctrl+E",), lambda a: a.open_export()),
        Command("summary", "Summary…", ("S",), lambda a: a.open_summary()),
        Command("analyse", "Look for new photos and analyse", ("F5",), lambda a: a.analyse()),
        Command("patients", "Patients…", (), lambda a: a.open_patients()),
        Command("import", "Import masks…", (), lambda a: a.import_masks()),
        Command("retrain", "Retrain and models…", ("Ctrl+R",), lambda a: a.open_retraining(), lead_only=True),
        Command("merge", "Merge a copy…", (), lambda a: a.merge(), lead_only=True),
        Command(
            "adjudicate",
            "Adjudicate",
            (),
            lambda a: a.toggle_adjudication(),
            lambda a: a.session.adjudicating,
            lead_only=True,
        ),
        Command("agreement", "Agreement…", (), lambda a: a.open_agreement(), lead_only=True),
        Command("settings", "Settings…", (), lambda a: a.open_settings(), lead_only=True),
        Command("lead", "Act as the study's lead", (), lambda a: a.toggle_lead(), lambda a: a.link.lead),
    ],
}

GESTURES = [
    ("Drag on the disc", "Pull the nearer outline"),
    ("Shift+drag", "Grow or shrink it"),
    ("Ctrl+drag", "Move it"),
    ("Right-drag", "Redraw a stretch"),
    ("Drag elsewhere", "Pan"),
    ("Wheel", "Zoom"),
    ("Ctrl+wheel", "Reach of a drag"),
    ("Hold Space", "Hide all overlays"),
    ("Shift+arrow", "Push that edge out"),
    ("Alt+arrow", "Pull that edge in"),
    ("Ctrl+arrow", "Move the outline"),
]
