"""Who looks at a study, and what it keeps from them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from fundus_viewer.study.revisions import Revision
from fundus_viewer.study.settings import Settings
from fundus_viewer.style.style import NO_STYLE, Style


@dataclass(frozen=True)
class Viewer:
    grader: str = ""
    masked: bool = False
    hide_model: bool = False

    @classmethod
    def in_study(cls, settings: Settings, grader: str, is_lead: bool) -> "Viewer":
        return cls(grader) if is_lead else cls(grader, settings.masked, settings.hide_model)

    @property
    def restrictions(self) -> list[str]:
        in_force = {"masked": self.masked, "model hidden": self.hide_model}
        return [name for name, holds in in_force.items() if holds]

    def sees(self, revisions: Sequence[Revision]) -> Sequence[Revision]:
        if not self.masked:
            return revisions
        return [each for each in revisions if each.line == "facts" or each.is_on_line_of("grading", self.grader)]


SEES_ALL = Viewer()  # as the commands do


@dataclass(frozen=True)
class Perspective:
    """All that an eye's row depends on, besides the eye itself."""

    settings: Settings
    scope: str = ""  # the open subfolder, as in `Study`
    viewer: Viewer = SEES_ALL
    style: Style = NO_STYLE

    def in_style(self, style: Style) -> "Perspective":
        return self if style is self.style else replace(self, style=style)
