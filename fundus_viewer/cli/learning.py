"""Commands that train, score and manage models."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fundus_viewer.cli.options import (
    Datasets,
    DeviceName,
    Folder,
    ModelName,
    ProfileName,
    StudyFile,
    own_study,
    path_option,
    take_up_profile,
)
from fundus_viewer.cli.output import print_table, progress
from fundus_viewer.errors import FundusError

if TYPE_CHECKING:
    from fundus_viewer.training.evaluation import Case

DECLINED = 3
Pictures = Annotated[Path | None, path_option("Write the figures, ROC, Bland–Altman plot and worst cases.", "FOLDER")]


def retrain(
    folder: Folder,
    also: Annotated[list[Path] | None, path_option("Learn from this study too; may be repeated.", "FOLDER")] = None,
    study: StudyFile = None,
    device: DeviceName = "auto",
    model: ModelName = None,
    profile: ProfileName = None,
    overrule_masking: Annotated[
        bool, typer.Option("--overrule-masking", help="As the study's lead, retrain although it is masked.")
    ] = False,
) -> None:
    """Learn from the reviewed eyes. Exits with 3 when it declines to run or keeps the old model."""
    from fundus_viewer.study.locating import study_at
    from fundus_viewer.workflows import retrain as retraining

    take_up_profile(folder, study, model, profile)
    opened = own_study(folder, study)
    with progress() as report:
        others = [study_at(other) for other in also or ()]
        result = retraining.retrain(opened, others, model, device, overrule_masking, report)
    if result.figures:
        print_table(result.table)
    if result.figures and retraining.comparison_picture(opened).exists():
        print(f"Old and new outlines side by side: {retraining.comparison_picture(opened)}")
    print(*result.notes, result.message, sep="\n")
    if not result.model:
        raise typer.Exit(DECLINED)


def train(
    manifest: Annotated[
        Path, typer.Argument(help="A CSV of photos and labels; its train split is used.", show_default=False)
    ],
    out: Annotated[Path, path_option("The model to write. Checkpoints go beside it.")],
    recipe: Annotated[str, typer.Option(help="default, sevastopolsky, cho or cho-aspect.")] = "default",
    steps: Annotated[
        list[str] | None, typer.Option(metavar="[NETWORK=]N", help="Training steps; 0 keeps --model's network.")
    ] = None,
    batch: Annotated[int | None, typer.Option(min=1, help="Photos a step, instead of the recipe's.")] = None,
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

    plan = Plan(recipe, dict(map(_network_and_steps, steps or ())), batch, seed, blend)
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
    ids = ", ".join(description.id for description in written)
    files = out.with_stem(f"{out.stem}-fold…") if folds else out
    print(f"Wrote {ids} as {files}")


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


def models(
    folder: Annotated[
        Path | None, typer.Argument(help="A study's folder; without it, the shipped models.", show_default=False)
    ] = None,
    use: Annotated[
        str | None, typer.Option(metavar="MODEL", help="Make this id, name or file the study's model.")
    ] = None,
    import_: Annotated[
        Path | None, typer.Option("--import", metavar="FILE", help="Add a model file to the study.")
    ] = None,
    export: Annotated[Path | None, path_option("Write the active model, or --model, as one file.")] = None,
    freeze: Annotated[
        bool | None, typer.Option("--freeze/--unfreeze", help="Keep the study's model and style from changing.")
    ] = None,
    model: ModelName = None,
    study: StudyFile = None,
) -> None:
    """List, choose, freeze, export and import models."""
    from fundus_viewer.workflows.models import export_model, freeze_model, import_model, model_table, use_model

    opened = own_study(folder, study) if folder else None
    if opened is None and (use or import_ or freeze is not None):
        raise FundusError("Name the study's folder: a model is chosen for one study at a time.")
    if opened and freeze is False:
        freeze_model(opened, False)
    if opened and import_:
        print(f"Imported {import_model(opened, import_).id}. Make it active with --use.")
    if opened and use:
        use_model(opened, use)
    if opened and freeze:
        freeze_model(opened, True)
    if export:
        print(f"Wrote {export_model(opened, model, export).id} to {export}.")
    print_table(model_table(opened))
