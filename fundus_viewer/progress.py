"""How long jobs report to whoever started them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple


class CurvePoint(NamedTuple):
    network: str
    fold: int
    step: int


@dataclass(frozen=True)
class Progress:
    stage: str
    done: int
    total: int
    loss: float | None = None
    loss_at: CurvePoint | None = None
    dices: tuple[tuple[float, float], ...] = ()  # old and new, of eyes that a fold has just been tried on


Reporter = Callable[[Progress], None]


def silent(progress: Progress) -> None:
    """The reporter for callers that do not watch."""
