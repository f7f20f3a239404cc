"""Progress on a terminal, and plain text for results."""

import sys
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from fundus_viewer.progress import Progress, Reporter
from fundus_viewer.wording import counted

if TYPE_CHECKING:
    from fundus_viewer.study.rows import Row

LISTED_PROBLEMS = 20
LOG_SECONDS = 60


@contextmanager
def progress() -> Iterator[Reporter]:
    """A bar on a terminal. In a log, a line a minute."""
    if not (sys.stderr and sys.stderr.isatty()):
        yield _Lines()
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn
    from rich.progress import Progress as Bar

    with Bar(*Bar.get_default_columns(), MofNCompleteColumn(), console=Console(stderr=True), transient=True) as bar:
        task, stage = bar.add_task("Starting", total=None), ""

        def show(state: Progress) -> None:
            nonlocal stage
            if state.stage != stage:
                bar.reset(task)
                stage = state.stage
            bar.update(task, description=_describe(state), completed=state.done, total=state.total or None)

        yield show


def _describe(state: Progress) -> str:
    return state.stage if state.loss is None else f"{state.stage}, loss {state.loss:.3f}"


class _Lines:
    def __init__(self) -> None:
        self._last = time.monotonic()

    def __call__(self, state: Progress) -> None:
        if time.monotonic() - self._last > LOG_SECONDS:
            self._last = time.monotonic()
            print(f"{_describe(state)}: {state.done} of {state.total}", file=sys.stderr, flush=True)


def print_table(rows: Iterable[Sequence[object]]) -> None:
    cells = [[str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        print("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())


def print_problems(problems: Sequence[str]) -> None:
    for problem in problems[:LISTED_PROBLEMS]:
        print(problem, file=sys.stderr)
    if len(problems) > LISTED_PROBLEMS:
        print(f"… and {len(problems) - LISTED_PROBLEMS} more", file=sys.stderr)


def print_statuses(rows: "Sequence[Row]") -> None:
    print_problems([f"{row.file}: {row.reason}" for row in rows if row.status == "failed"])
    counts = Counter(row.status for row in rows)
    failed = counts.pop("failed", 0)
    parts = [f"{count} {status}" for status, count in counts.most_common()] + [f"{failed} failed"]
    doubtful = sum(row.doubtful for row in rows)
    print(f"{counted(len(rows), 'eye')}: {', '.join(parts)}. {doubtful} doubtful.")
