"""How long jobs report to whoever started them."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Progress:
    stage: str
    done: int
    total: int
    loss: float | None = None
    score: float | None = None  # mean Dice on held-out eyes


Reporter = Callable[[Progress], None]


def silent(progress: Progress) -> None:
    """The reporter for callers that do not watch."""
