"""Scoring a model on a manifest or on a study's reviewed eyes."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from fundus_viewer.errors import FundusError
from fundus_viewer.exchange import charts
from fundus_viewer.exchange.csv_files import Column, Value, text_columns, write_records, write_table
from fundus_viewer.exchange.pictures import captioned, disc_box, overlay, tiled, write_picture
from fundus_viewer.study.rows import load_rows
from fundus_viewer.study.store import Study
from fundus_viewer.style.lessons import picture_digest
from fundus_viewer.training import queue
from fundus_viewer.training.evaluation import Case, Estimate, summarise
from fundus_viewer.training.examples import Example
from fundus_viewer.vision.model_file import Description, Role
from fundus_viewer.workflows.models import learned_pictures

WORST_CASES = 24


def reviewed_examples(study: Study, model: Description) -> list[Example]:
    """Grouped by what would flatter a model: having been learned from, or accepted from a model."""
    learned_from = learned_pictures(study, model)[Role.OUTLINER]
    examples = []
    for row in filter(queue.teaches_outlines, queue.candidates(load_rows(study))):
        group = f"{row.status}, learned from" if picture_digest(row.entry.picture) in learned_from else row.status
        examples.append(replace(queue.as_example(study, row), dataset=group))
    if not examples:
        raise FundusError(f"{study.folder} has no accepted or corrected eyes to score on.")
    return examples


def figures_by_set(cases: Sequence[Case]) -> dict[str, dict[str, Estimate]]:
    by_set = defaultdict(list)
    for case in cases:
        by_set[case.example.dataset or "all"].append(case)
    return {name: summarise(by_set[name]) for name in sorted(by_set)}


def write_evaluation(folder: Path, cases: Sequence[Case], figures: dict[str, dict[str, Estimate]]) -> None:
    write_table(
        folder / "figures.csv",
        [*text_columns("set", "figure"), *_numbers("value", "low", "high"), Column("photos", "integer")],
        ((dataset, name, *estimate) for dataset in figures for name, estimate in figures[dataset].items()),
    )
    numbers = _numbers("disc_dice", "cup_dice", "true_vcdr", "vcdr", "tilted", "tilt_probability", "doubt")
    write_records(folder / "cases.csv", text_columns("file", "set", "reason") + numbers, map(_cells, cases))
    if vcdrs := [(case.vcdrs.model, case.vcdrs.person) for case in cases if case.vcdrs and case.analysis.marks]:
        figure, axes = charts.new_chart(5, 3.4)
        charts.plot_bland_altman(axes, np.array(vcdrs), "The model's vCDR less the reference")
        charts.write_chart(folder / "bland-altman.png", figure)
    tilts = [case.tilt for case in cases if case.tilt]
    if {tilt.truth for tilt in tilts} == {True, False}:
        roc = charts.roc_chart([tilt.truth for tilt in tilts], [tilt.probability for tilt in tilts])
        charts.write_chart(folder / "roc.png", roc)
    _draw_worst(folder / "worst-cases.jpg", cases)


def _numbers(*names: str) -> list[Column]:
    return [Column(name, "number", decimals=4) for name in names]


def _cells(case: Case) -> dict[str, Value]:
    true_vcdr, vcdr = case.vcdrs or (None, None)
    return {
        "file": case.example.name,
        "set": case.example.dataset,
        "reason": case.analysis.reason,
        "disc_dice": case.dice("disc"),
        "cup_dice": case.dice("cup"),
        "true_vcdr": true_vcdr,
        "vcdr": vcdr,
        "tilted": case.example.tilted,
        "tilt_probability": case.analysis.tilt_probability,
        "doubt": case.analysis.doubt,
    }


def _draw_worst(path: Path, cases: Sequence[Case]) -> None:
    worst_first = sorted((case for case in cases if case.example.marks), key=lambda case: case.overlap or 0)
    pictures = []
    for case in worst_first[:WORST_CASES]:
        truth = case.example.marks
        assert truth is not None
        picture = overlay(case.example.read(), disc_box(truth.disc), 240, case.analysis.marks, reference=truth)
        pictures.append(captioned(picture, f"{case.overlap:.2f}  {Path(case.example.name).name[-24:]}"))
    if pictures:
        write_picture(path, tiled(pictures, columns=6))
