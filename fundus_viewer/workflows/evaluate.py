"""Scoring a model on a manifest or on a study's reviewed eyes."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from fundus_viewer.errors import FundusError
from fundus_viewer.exchange import charts
from fundus_viewer.exchange.columns import Column
from fundus_viewer.exchange.pictures import captioned, disc_box, overlay, tiled, write_picture
from fundus_viewer.exchange.tables import text_columns, write_table
from fundus_viewer.study.rows import load_rows
from fundus_viewer.study.store import Study
from fundus_viewer.training import queue
from fundus_viewer.training.evaluation import Case, Figure, summarise
from fundus_viewer.training.examples import Example

WORST_CASES = 24


def reviewed_examples(study: Study) -> list[Example]:
    """Grouped by what would flatter a model: having been learned from, or accepted from a model."""
    used = study.held_out()
    examples = []
    for row in filter(queue.teaches_outlines, queue.candidates(load_rows(study))):
        learned = ", learned from" if used.get(queue.picture_key(row)) is False else ""
        examples.append(replace(queue.as_example(study, row), dataset=row.status + learned))
    if not examples:
        raise FundusError(f"{study.folder} has no accepted or corrected eyes to score on.")
    return examples


def figures_by_set(cases: Sequence[Case]) -> dict[str, dict[str, Figure]]:
    sets = defaultdict(list)
    for case in cases:
        sets[case.example.dataset or "all"].append(case)
    return {name: summarise(its) for name, its in sorted(sets.items())}


def write_evaluation(folder: Path, cases: Sequence[Case], figures: dict[str, dict[str, Figure]]) -> None:
    numbers = [Column(name, "number", "", 4) for name in ("value", "low", "high")]
    rows = ((dataset, name, *figure) for dataset, its in figures.items() for name, figure in its.items())
    write_table(
        folder / "figures.csv", [*text_columns("set", "figure"), *numbers, Column("photos", "integer", "")], rows
    )
    names = ("disc_dice", "cup_dice", "true_vcdr", "vcdr", "tilted", "tilt_probability", "doubt")
    write_table(
        folder / "cases.csv",
        [*text_columns("file", "set", "reason"), *(Column(name, "number", "", 4) for name in names)],
        (
            [
                e.name,
                e.dataset,
                a.reason,
                c.dice("disc"),
                c.dice("cup"),
                *(c.vcdrs or (None, None)),
                e.tilted,
                a.tilt_probability,
                a.doubt,
            ]
            for c in cases
            for e, a in [(c.example, c.analysis)]
        ),
    )
    if vcdrs := [case.vcdrs[::-1] for case in cases if case.vcdrs and case.analysis.outlines]:
        figure, axes = charts.new_chart(5, 3.4)
        charts.plot_bland_altman(axes, np.array(vcdrs), "The model's vCDR less the reference")
        charts.write_chart(folder / "bland-altman.png", figure)
    tilts = [case.tilt for case in cases if case.tilt]
    if len({truth for truth, _ in tilts}) == 2:
        charts.write_chart(folder / "roc.png", charts.roc_chart([t for t, _ in tilts], [p for _, p in tilts]))
    pictures = []
    for case in sorted((case for case in cases if case.overlap is not None), key=lambda case: case.overlap or 0)[
        :WORST_CASES
    ]:
        truth = case.example.outlines
        assert truth is not None
        picture = overlay(case.example.read(), disc_box(truth.disc), 240, case.analysis.outlines, truth)
        pictures.append(captioned(picture, f"{case.overlap:.2f}  {Path(case.example.name).name[-24:]}"))
    if pictures:
        write_picture(folder / "worst-cases.jpg", tiled(pictures, 6))
