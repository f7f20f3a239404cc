"""Commands that train and score models on a manifest."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fundus_viewer.cli.options import (
    Datasets,
    DeviceName,
    ModelName,
    StudyFile,
    own_study,
    path_option,
)
from fundus_viewer.cli.output import print_table, progress
from fundus_viewer.errors import FundusError

if TYPE_CHECKING:
    from fundus_viewer.training.evaluation import Case

Pictures = Annotated[Path | None, path_option("Write the figures, ROC, Bland–Altman plot and worst cases.", "FOLDER")]
ScheduleName = Annotated[
    str, typer.Option(help="For a paper's recipe: quick, which suits two cores, or published, which needs a GPU.")
]
Steps = Annotated[
    list[str] | None, typer.Option(metavar="[NETWORK=]N", help="Training steps; a network with 0 is not trained.")
]
BatchSize = Annotated[int | None, typer.Option(min=1, help="Photos a step, instead of the recipe's.")]


def train(
    manifest: Annotated[
        Path, typer.Argument(help="A CSV of photos and labels; its train split is used.", show_default=False)
    ],
    out: Annotated[Path, path_option("The model to write. Checkpoints go beside it.")],
    recipe: Annotated[str, typer.Option(help="default, sevastopolsky, cho or cho-aspect.")] = "default",
    schedule: ScheduleName = "quick",
    steps: Steps = None,
    batch: BatchSize = None,
    folds: Annotated[
        int | None, typer.Option(min=2, help="Cross-validate by patient, writing a model for each fold.")
    ] = None,
    dataset: Datasets = None,
    model: Annotated[
        str | None, typer.Option(help="Start from this model, which also labels the unlabelled photos.")
    ] = None,
    teacher: Annotated[str | None, typer.Option(help="Let this model label the unlabelled photos instead.")] = None,
    blend: Annotated[float, typer.Option(min=0, max=1, help="Mix this share of --model's weights back in.")] = 0,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    report: Pictures = None,
    device: DeviceName = "auto",
) -> None:
    """Train a model. Run the same command again to resume after an interruption."""
    from fundus_viewer.training.run import Plan
    from fundus_viewer.workflows import train as training

    plan = Plan(recipe, dict(map(_network_and_steps, steps or ())), batch, seed, blend, schedule)
    with progress() as show:
        written, cases = training.train(
            manifest,
            out,
            plan,
            datasets=dataset or (),
            start=model,
            teacher=teacher,
            folds=folds,
            device=device,
            report=show,
        )
    _print_figures(cases, report)
    for note in training.notes_on_tilt(written[0]):
        print(note)
    ids = ", ".join(description.id for description in written)
    files = out.with_stem(f"{out.stem}-fold…") if folds else out
    print(f"Wrote {ids} as {files}")


def reproduce(
    paper: Annotated[str, typer.Argument(help="sevastopolsky, cho or cho-aspect.", show_default=False)],
    manifest: Annotated[Path, typer.Argument(help="A CSV of photos and labels.", show_default=False)],
    report: Annotated[Path, path_option("Write the figures, each photo's score and the ROC curves.", "FOLDER")],
    dataset: Datasets = None,
    split: Annotated[str | None, typer.Option(help="Only this split of the manifest.", show_default=False)] = None,
    folds: Annotated[int, typer.Option(min=2, help="Deal the patients into this many folds.")] = 5,
    first: Annotated[int | None, typer.Option(min=1, metavar="N", help="Run only the first N folds.")] = None,
    schedule: ScheduleName = "quick",
    steps: Steps = None,
    batch: BatchSize = None,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    device: DeviceName = "auto",
) -> None:
    """Cross-validate as a paper does, over all splits, and keep no model. Run it again to resume."""
    from fundus_viewer.training.run import Plan
    from fundus_viewer.workflows import paper_figures
    from fundus_viewer.workflows import reproduce as reproducing

    plan = Plan(paper, dict(map(_network_and_steps, steps or ())), batch, seed, schedule=schedule)
    with progress() as show:
        answers = reproducing.reproduce(
            manifest,
            report,
            plan,
            datasets=dataset or (),
            split=split,
            folds=folds,
            first=first,
            device=device,
            report=show,
        )
    figures = paper_figures.fold_figures(paper, answers)
    rows = [
        (
            each.dataset,
            each.name,
            f"{each.mean:.3f}",
            _plus_minus(each.sd),
            f"{each.folds} of {folds}",
            each.published or "",
        )
        for each in figures
    ]
    print_table([("set", "figure", "mean", "SD", "folds", "published"), *rows])
    for note in {each.note for each in figures if each.note}:
        print(note)
    paper_figures.write_folds(report, answers, figures)


def _plus_minus(sd: float | None) -> str:
    return "" if sd is None else f"± {sd:.3f}"


def _network_and_steps(text: str) -> tuple[str, int]:
    given = re.fullmatch(r"(?:(?P<network>\w+)=)?(?P<steps>\d+)", text)
    if given is None:
        raise FundusError(f"--steps takes a number, or a network and a number such as outliner=4000, not “{text}”.")
    return given["network"] or "all", int(given["steps"])


def evaluate(
    source: Annotated[
        Path, typer.Argument(help="A manifest, or a folder whose study has reviewed eyes.", show_default=False)
    ],
    split: Annotated[str, typer.Option(help="The manifest's split.")] = "test",
    dataset: Datasets = None,
    report: Pictures = None,
    study: StudyFile = None,
    device: DeviceName = "auto",
    model: ModelName = None,
) -> None:
    """Score a model against people's outlines and verdicts."""
    from fundus_viewer.training.evaluation import run_cases
    from fundus_viewer.training.manifest import read_manifest
    from fundus_viewer.vision.catalogue import find_model
    from fundus_viewer.vision.model_file import read_description
    from fundus_viewer.workflows.analyse import load_analyzer
    from fundus_viewer.workflows.evaluate import reviewed_examples

    if source.is_dir():
        opened = own_study(source, study)
        path = find_model(model or opened.settings().model, opened.models)
        examples = reviewed_examples(opened, read_description(path))
    else:
        examples, path = read_manifest(source, split, dataset or ()), find_model(model)
    with progress() as show:
        cases = run_cases(load_analyzer(path, device), examples, show)
    _print_figures(cases, report)


def _print_figures(cases: "Sequence[Case]", folder: Path | None) -> None:
    from fundus_viewer.workflows.evaluate import figures_by_set, write_evaluation

    figures = figures_by_set(cases)
    rows = [
        (dataset, name, f"{value:.3f}", f"{low:.3f} to {high:.3f}", photos)
        for dataset in figures
        for name, (value, low, high, photos) in figures[dataset].items()
    ]
    if rows:
        print_table([("set", "figure", "value", "95% interval", "photos"), *rows])
    if folder:
        write_evaluation(folder, cases, figures)
