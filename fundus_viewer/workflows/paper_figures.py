"""The figures of a paper's folds, beside the published ones."""

import statistics
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from fundus_viewer.exchange import charts
from fundus_viewer.exchange.csv_files import Column, Value, text_columns, write_records, write_table
from fundus_viewer.training.alone import Answer, figures_of

ANY_SET = "*"

# By recipe, then by data set and figure. Sevastopolsky's tables 1 and 2; Cho et al.'s table 1, with augmentation.
PUBLISHED: dict[str, dict[tuple[str, str], float]] = {
    "sevastopolsky": {
        ("drions", "disc_dice"): 0.94,
        ("drions", "disc_iou"): 0.89,
        ("drishti", "cup_dice"): 0.85,
        ("drishti", "cup_iou"): 0.75,
        ("rim-one", "disc_dice"): 0.95,
        ("rim-one", "disc_iou"): 0.89,
        ("rim-one", "cup_dice"): 0.82,
        ("rim-one", "cup_iou"): 0.69,
    },
    "cho": {
        (ANY_SET, "tilt_auc"): 0.978,
        (ANY_SET, "tilt_accuracy"): 0.960,
        (ANY_SET, "tilt_sensitivity"): 0.937,
        (ANY_SET, "tilt_specificity"): 0.963,
    },
    "cho-aspect": {
        (ANY_SET, "tilt_auc"): 0.939,
        (ANY_SET, "tilt_accuracy"): 0.921,
        (ANY_SET, "tilt_sensitivity"): 0.816,
        (ANY_SET, "tilt_specificity"): 0.935,
    },
}
OTHER_TASK = "The published figures are on the authors' own photos and clinicians' labels, so not of the same task."


class FoldAnswers(NamedTuple):
    fold: int  # from 1
    answers: list[Answer]


class FoldFigure(NamedTuple):
    dataset: str
    name: str
    mean: float
    sd: float | None  # between folds
    folds: int
    published: float | None
    note: str


def fold_figures(recipe: str, folds: Sequence[FoldAnswers]) -> list[FoldFigure]:
    by_fold: dict[tuple[str, str], list[float]] = defaultdict(list)
    for dataset, its_folds in _by_set(folds).items():
        for answers in its_folds:
            for name, value in figures_of(answers).items():
                by_fold[dataset, name].append(value)
    published = PUBLISHED[recipe]
    return [
        FoldFigure(
            dataset=dataset or "all",
            name=name,
            mean=statistics.mean(values),
            sd=statistics.stdev(values) if len(values) > 1 else None,
            folds=len(values),
            published=published.get((dataset, name)) or published.get((ANY_SET, name)),
            note=OTHER_TASK if (ANY_SET, name) in published else "",
        )
        for (dataset, name), values in by_fold.items()
    ]


def write_folds(folder: Path, folds: Sequence[FoldAnswers], figures: Sequence[FoldFigure]) -> None:
    mean, sd, published, *of_a_case = (
        Column(name, "number", decimals=4)
        for name in ("mean", "sd", "published", "disc_dice", "cup_dice", "tilt_probability")
    )
    columns = [*text_columns("set", "figure"), mean, sd, Column("folds", "integer"), published, *text_columns("note")]
    write_table(folder / "figures.csv", columns, figures)
    columns = [*text_columns("file", "set"), Column("fold", "integer"), *of_a_case, Column("tilted", "yes/no")]
    write_records(folder / "cases.csv", columns, (_cells(each, fold) for fold, answers in folds for each in answers))
    curves = defaultdict(list)
    for dataset, its_folds in _by_set(folds).items():
        for answers in its_folds:
            if "tilt_auc" in figures_of(answers):
                curves[dataset or "all"].append(np.array([each.tilt for each in answers if each.tilt], float))
    if curves:
        charts.write_chart(folder / "roc.png", charts.mean_roc_chart(curves))


def _by_set(folds: Sequence[FoldAnswers]) -> dict[str, list[list[Answer]]]:
    """Each set's answers, a list for each fold."""
    by_set = defaultdict(list)
    for _, answers in folds:
        for dataset in sorted({each.dataset for each in answers}):
            by_set[dataset].append([each for each in answers if each.dataset == dataset])
    return by_set


def _cells(answer: Answer, fold: int) -> dict[str, Value]:
    return {
        "file": answer.file,
        "set": answer.dataset,
        "fold": fold,
        "disc_dice": answer.dices.get("disc"),
        "cup_dice": answer.dices.get("cup"),
        "tilt_probability": answer.tilt_probability,
        "tilted": answer.tilted,
    }
