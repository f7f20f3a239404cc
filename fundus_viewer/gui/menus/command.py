"""A menu item with its keys."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Literal

from fundus_viewer.gui.screen.grading_screen import GradingScreen


@dataclass(frozen=True)
class Command:
    name: str  # how buttons and tests ask for it
    text: str  # empty for a key that no menu lists
    keys: tuple[str, ...]
    run: Callable[[GradingScreen], object]
    _: KW_ONLY
    checked: Callable[[GradingScreen], bool] | None = None
    visible: Callable[[GradingScreen], bool] | None = None
    in_menu_bar: bool = True
    repeats: bool = False  # while its key is held
    lead_only: bool = False  # it would show one grader's work to another
    # While the photo loads: act at once, wait for it, or refuse, since nothing is made final unseen.
    while_loading: Literal["act", "wait", "refuse"] = "act"
    finishes_drag: bool = True  # as if the mouse had been released first
