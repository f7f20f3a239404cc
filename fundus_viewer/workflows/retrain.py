"""Retraining a study's model on its graders' work."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from fundus_viewer.errors import FundusError
from fundus_viewer.exchange.pictures import captioned, disc_box, overlay, tiled, write_picture
from fundus_viewer.progress import Progress, Reporter, silent
from fundus_viewer.study.rows import load_rows
from fundus_viewer.study.store import Study
from fundus_viewer.training import queue
from fundus_viewer.training.examples import Example
from fundus_viewer.vision.model_file import SUFFIX, Description, ModelFile, read_model, write_model
from fundus_viewer.workflows.analyse import refresh, study_model

if TYPE_CHECKING:
    from fundus_viewer.training.retraining import Run

COMPARED_EYES = 12


@dataclass(frozen=True)
class Outcome:
    message: str
    model: str = ""  # the new active model; empty when the old one stays
    figures: dict[str, tuple[float, float]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    @property
    def table(self) -> list[list[str]]:
        return [
            ["held out", "old", "new"],
            *([name, f"{old:.3f}", f"{new:.3f}"] for name, (old, new) in self.figures.items()),
        ]


def comparison_picture(study: Study) -> Path:
    return study.models / "last-comparison.jpg"


def last_outcome(study: Study) -> Outcome | None:
    stored = study.get("last_run")
    return Outcome(**stored) if stored else None


def retrain(
    study: Study,
    others: Sequence[Study] = (),
    model: str | None = None,
    device: str = "auto",
    report: Reporter = silent,
) -> Outcome:
    """Only `study` changes, and its active model only as the very last step."""
    settings = study.settings()
    if settings.frozen:
        return Outcome(f"The study's model is frozen at {settings.model}. Unfreeze it to retrain.")
    parent = read_model(study_model(study, model))
    refresh(study, report)
    queued = [(source, row) for source in (study, *others) for row in queue.queued(load_rows(source))]
    rows = [row for _, row in queued]
    ready = queue.readiness(rows)
    if not (ready.outlines or ready.tilt):
        return Outcome(ready.message)
    digests = {role: queue.labels_digest(rows, role) for role in parent.description.networks}
    learned = parent.description.training.get("labels", {})
    roles = [
        r
        for r, d in digests.items()
        if d and d != learned.get(r) and (ready.tilt if r == "classifier" else ready.outlines)
    ]
    if not roles:
        return Outcome(f"{parent.description.id} has learned from these labels already. Review more eyes first.")
    examples, notes = _readable([queue.as_example(source, row) for source, row in queued], report)
    run, learn = _run(study, parent, roles, examples, device, report)
    if not all(example.patient for example in examples):
        notes.append(
            "Some patients are unknown, so only near-duplicate photos were kept together when holding eyes out."
        )
    figures = {name: pair for verdict in run.verdicts for name, pair in verdict.figures.items()}
    why = "; ".join(verdict.why for verdict in run.verdicts)
    _draw_comparison(comparison_picture(study), run)
    now = study.settings()
    if not run.weights or (now.model, now.frozen) != (settings.model, False):
        why = "the study's model was changed or frozen during the run" if run.weights else why
        outcome = Outcome(f"The old model stays: {why}.", "", figures, notes)
        study.set(last_run=asdict(outcome))
        return outcome
    training = {
        "recipe": "retrain",
        "eyes": learn,
        "held_out": len(run.old),
        "labels": learned | {r: digests[r] for r in run.weights},
    }
    scores = {name: round(new, 4) for name, (_, new) in figures.items()}
    description = Description(
        "adapted", parent.description.networks, parent=parent.description.id, training=training, scores=scores
    )
    new_id = write_model(
        lambda named: study.models / f"{named.id}{SUFFIX}", ModelFile(description, parent.weights | run.weights)
    ).id
    outcome = Outcome(f"{new_id} is now active: {why}.", new_id, figures, notes)
    study.set(model=new_id, last_run=asdict(outcome))
    return outcome


def _readable(examples: list[Example], report: Reporter) -> tuple[list[Example], list[str]]:
    """One example per picture, less those whose file no longer gives that picture."""
    kept: dict[str, Example] = {}
    notes = []
    for done, example in enumerate(examples, 1):
        try:
            if not example.picture.startswith(example.read().fingerprint):
                raise FundusError(f"{example.path}: the file now holds another picture.")
            kept.setdefault(example.picture, example)
        except FundusError as error:
            notes.append(f"Left out {error}")
        report(Progress("Reading photos", done, len(examples)))
    return list(kept.values()), notes


def _run(
    study: Study, parent: ModelFile, roles: list[str], examples: list[Example], device: str, report: Reporter
) -> tuple["Run", int]:
    import torch

    from fundus_viewer.training.gate import Verdict, split
    from fundus_viewer.training.grouping import group_examples
    from fundus_viewer.training.retraining import Run, retrain_networks
    from fundus_viewer.vision.device import choose_device

    processor = choose_device(device)
    parts = split(examples, group_examples(examples) if examples else [], study.held_out())
    if not parts.held or not any(example.corrected or example.tilted is not None for example in parts.learn):
        return Run(
            {},
            [Verdict(False, "too few readable photos of different eyes are left to learn from and to test on", {})],
            [],
            [],
        ), 0
    study.hold_out({e.picture: False for e in parts.learn} | {e.picture: True for e in parts.held})
    try:
        return retrain_networks(parent, roles, parts, processor, report), len(parts.learn)
    except (torch.OutOfMemoryError, MemoryError) as error:
        advice = "Close other programs" + ("." if processor.is_cpu else ", or retrain with --device cpu.")
        raise FundusError(
            f"Retraining ran out of memory on the {processor.label}; the model is as it was. {advice}"
        ) from error


def _draw_comparison(path: Path, run: "Run") -> None:
    """Old beside new, from the largest loss to the largest gain."""
    pairs = [(old, new) for old, new in zip(run.old, run.new, strict=True) if not old.example.model_labelled]
    pairs.sort(key=lambda pair: (pair[1].overlap or 0) - (pair[0].overlap or 0))
    pictures = []
    for pair in pairs[:: max(-(-len(pairs) // COMPARED_EYES), 1)]:
        photo, truth = pair[0].example.read(), pair[0].example.outlines
        assert truth is not None
        for label, case in zip(("old", "new"), pair, strict=True):
            picture = overlay(photo, disc_box(truth.disc, 1.4), 190, case.analysis.outlines, truth)
            pictures.append(captioned(picture, f"{label}  Dice {case.overlap:.3f}"))
    if pictures:
        write_picture(path, tiled(pictures, 4))
    else:
        path.unlink(missing_ok=True)
