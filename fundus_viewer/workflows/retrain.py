"""Retraining a study's model on its graders' work."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from fundus_viewer.errors import FundusError
from fundus_viewer.exchange.pictures import captioned, disc_box, overlay, tiled, write_picture
from fundus_viewer.progress import Progress, Reporter, silent
from fundus_viewer.study.rows import Row, load_rows
from fundus_viewer.study.stand_ins import readable
from fundus_viewer.study.store import Study
from fundus_viewer.training import queue
from fundus_viewer.training.examples import Example
from fundus_viewer.vision.model_file import Description, ModelFile, Role, read_model, write_model
from fundus_viewer.workflows.analyse import refresh
from fundus_viewer.workflows.models import study_model

if TYPE_CHECKING:
    from fundus_viewer.training.retraining import Run

COMPARED_EYES = 12
_PATIENTS_UNKNOWN = "Some patients are unknown, so only near-duplicate photos were kept together when holding eyes out."


@dataclass(frozen=True)
class RunResult:
    message: str
    model: str = ""  # the new active model; empty when the old one stays
    figures: dict[str, tuple[float, float]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    @property
    def table(self) -> list[list[str]]:
        rows = [[name, f"{old:.3f}", f"{new:.3f}"] for name, (old, new) in self.figures.items()]
        return [["held out", "old", "new"], *rows]


def comparison_picture(study: Study) -> Path:
    return study.models / "last-comparison.jpg"


def last_result(study: Study) -> RunResult | None:
    return msgspec.convert(study.get("last_run"), RunResult | None)


def retrain(
    study: Study,
    others: Sequence[Study] = (),
    model: str | None = None,
    device: str = "auto",
    report: Reporter = silent,
) -> RunResult:
    """Only `study` changes, and its active model only as the very last step."""
    settings = study.settings()
    if settings.frozen:
        return RunResult(f"The study's model is frozen at {settings.model}. Unfreeze it to retrain.")
    parent = read_model(study_model(study, model))
    refresh(study, report)
    rows, examples = _queued([study, *others])
    ready = queue.readiness(rows)
    if not (ready.outlines or ready.tilt):
        return RunResult(ready.message)
    new_labels = _new_labels(parent.description, rows, ready)
    if not new_labels:
        return RunResult(f"{parent.description.id} has learned from these labels already. Review more eyes first.")
    examples, notes = _readable(examples, report)
    if not all(example.patient for example in examples):
        notes.append(_PATIENTS_UNKNOWN)

    run = _run(study, parent, list(new_labels), examples, device, report)
    _draw_comparison(comparison_picture(study), run)
    figures = {name: pair for verdict in run.verdicts for name, pair in verdict.figures.items()}
    why = "; ".join(verdict.why for verdict in run.verdicts)
    now = study.settings()
    if not run.weights:
        return _kept_old(study, why, figures, notes)
    if now.frozen or now.model != settings.model:
        return _kept_old(study, "the study's model was changed or frozen during the run", figures, notes)
    new_id = _write_adapted(study, parent, run, new_labels, figures)
    result = RunResult(f"{new_id} is now active: {why}.", new_id, figures, notes)
    study.set(model=new_id, last_run=asdict(result))
    return result


def _queued(studies: Sequence[Study]) -> tuple[list[Row], list[Example]]:
    rows, examples = [], []
    for study in studies:
        with readable(study) as source:
            for row in queue.queued(load_rows(source)):
                rows.append(row)
                examples.append(queue.as_example(source, row))
    return rows, examples


def _new_labels(parent: Description, rows: Sequence[Row], ready: queue.Readiness) -> dict[Role, str]:
    """The labels' digest, for each network that has enough of them and has not learned from just these."""
    learned = parent.training.get("labels", {})
    digests = {role: queue.labels_digest(rows, role) for role in parent.networks if ready.suffices_for(role)}
    return {role: digest for role, digest in digests.items() if digest and digest != learned.get(role)}


def _readable(examples: list[Example], report: Reporter) -> tuple[list[Example], list[str]]:
    """One example per picture, less those whose file no longer gives that picture."""
    kept: dict[str, Example] = {}
    notes = []
    for done, example in enumerate(examples, 1):
        try:
            example.read()
            kept.setdefault(example.picture, example)
        except FundusError as error:
            notes.append(f"Left out {error}")
        report(Progress("Reading photos", done, len(examples)))
    return list(kept.values()), notes


def _run(
    study: Study, parent: ModelFile, roles: list[Role], examples: list[Example], device: str, report: Reporter
) -> "Run":
    import torch

    from fundus_viewer.training.gate import Verdict
    from fundus_viewer.training.grouping import group_examples
    from fundus_viewer.training.holding_out import hold_out
    from fundus_viewer.training.retraining import Run, retrain_networks
    from fundus_viewer.vision.device import choose_device

    processor = choose_device(device)
    split = hold_out(examples, group_examples(examples) if examples else [], study.held_out())
    if not split.held or not any(example.corrected or example.tilted is not None for example in split.learn):
        why = "too few readable photos of different eyes are left to learn from and to test on"
        return Run(weights={}, verdicts=[Verdict(False, why, {})])
    study.hold_out({each.picture: False for each in split.learn} | {each.picture: True for each in split.held})
    try:
        return retrain_networks(parent, roles, split, processor, report)
    except (torch.OutOfMemoryError, MemoryError) as error:
        advice = "Close other programs." if processor.is_cpu else "Close other programs, or retrain with --device cpu."
        raise FundusError(
            f"Retraining ran out of memory on the {processor.label}; the model is as it was. {advice}"
        ) from error


def _kept_old(study: Study, why: str, figures: dict[str, tuple[float, float]], notes: list[str]) -> RunResult:
    result = RunResult(f"The old model stays: {why}.", figures=figures, notes=notes)
    study.set(last_run=asdict(result))
    return result


def _write_adapted(
    study: Study, parent: ModelFile, run: "Run", labels: dict[Role, str], figures: dict[str, tuple[float, float]]
) -> str:
    learned = parent.description.training.get("labels", {}) | {role: labels[role] for role in run.weights}
    description = Description(
        name="adapted",
        networks=parent.description.networks,
        parent=parent.description.id,
        training={"recipe": "retrain", "eyes": run.eyes_learned, "held_out": len(run.trials), "labels": learned},
        scores={name: round(new, 4) for name, (_, new) in figures.items()},
    )
    adapted = ModelFile(description, parent.weights | run.weights)
    return write_model(lambda named: study.models / named.file_name, adapted).id


def _draw_comparison(path: Path, run: "Run") -> None:
    """Old beside new, from the largest loss to the largest gain."""
    graded = [trial for trial in run.trials if not trial.example.model_labelled]
    by_gain = sorted(graded, key=lambda trial: trial.dice_gain)
    if not by_gain:
        path.unlink(missing_ok=True)
        return
    pictures = []
    for old, new, _ in by_gain[:: math.ceil(len(by_gain) / COMPARED_EYES)]:
        photo, truth = old.example.read(), old.example.marks
        assert truth is not None
        for label, case in (("old", old), ("new", new)):
            picture = overlay(photo, disc_box(truth.disc, 1.4), 190, case.analysis.marks, reference=truth)
            pictures.append(captioned(picture, f"{label}  Dice {case.overlap:.3f}"))
    write_picture(path, tiled(pictures, columns=4))
