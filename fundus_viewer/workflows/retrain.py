"""Retraining a study's model on its graders' work."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from fundus_viewer.errors import FundusError
from fundus_viewer.exchange.pictures import captioned, disc_box, overlay, tiled, write_picture
from fundus_viewer.progress import Progress, Reporter, silent
from fundus_viewer.study.rows import Row, load_rows
from fundus_viewer.study.stand_ins import readable
from fundus_viewer.study.store import Study
from fundus_viewer.study.teaching import all_lessons, style_of
from fundus_viewer.style.lessons import picture_digest, short_digest
from fundus_viewer.style.style import Style
from fundus_viewer.training import queue
from fundus_viewer.training.examples import Example
from fundus_viewer.vision.model_file import Description, ModelFile, Role, read_model, write_model
from fundus_viewer.workflows.analyse import refresh
from fundus_viewer.workflows.models import Adaptation, activate, learned_pictures, study_model

if TYPE_CHECKING:
    from fundus_viewer.training.retraining import Run

COMPARED_EYES = 12
MASKED = (
    "The study is masked, and a model retrained on one grader's work would carry their style to the next. "
    "The study's lead can overrule this, with the box “Retrain although the study is masked”, or --overrule-masking."
)
_FROZEN = "The study's model is frozen. Unfreeze it under Models to retrain."
_BETTER = "The retrained model is now in use. On eyes that it had not learned from, it came closer to your graders."
_NO_BETTER = "The model stays as it is, since the retrained one was not clearly better. More corrected eyes may help."
_PATIENTS_UNKNOWN = "Some patients are unknown, so only near-duplicate photos were kept together in a fold."


@dataclass(frozen=True)
class RunResult:
    message: str
    model: str = ""  # the new active model; empty when the old one stays
    figures: dict[str, tuple[float, float]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    question: str = ""  # a digest of all that the verdict depends on
    corrected: int = 0  # eyes in the queue
    in_plain_words: str = ""  # where the message uses our own terms

    @property
    def headline(self) -> str:
        return self.in_plain_words or self.message

    @property
    def table(self) -> list[list[str]]:
        rows = [[name, f"{old:.3f}", f"{new:.3f}"] for name, (old, new) in self.figures.items()]
        return [["on eyes not learned from", "old", "new"], *rows]


def comparison_picture(study: Study) -> Path:
    return study.models / "last-comparison.jpg"


def last_result(study: Study) -> RunResult | None:
    return msgspec.convert(study.get("last_run"), RunResult | None)


def retrain(
    study: Study,
    others: Sequence[Study] = (),
    model: str | None = None,
    device: str = "auto",
    overrule_masking: bool = False,
    report: Reporter = silent,
) -> RunResult:
    """Only `study` changes, and only as the very last step."""
    settings = study.settings()
    if settings.frozen:
        return RunResult(
            f"The study's model is frozen at {settings.model}. Unfreeze it to retrain.", in_plain_words=_FROZEN
        )
    if any(each.settings().masked for each in [study, *others]) and not overrule_masking:
        return RunResult(MASKED)
    parent = read_model(study_model(study, model))
    refresh(study, report)
    rows, examples = _queued([study, *others])
    ready = queue.readiness(rows)
    if not (ready.outlines or ready.tilt):
        return RunResult(ready.message)
    new_labels = _new_labels(parent.description, rows, ready)
    if not new_labels:
        nothing_new = "has learned from these labels already. Review more eyes first."
        return RunResult(f"{parent.description.id} {nothing_new}", in_plain_words=f"The model {nothing_new}")
    of_a_paper = [role for role in new_labels if not parent.description.networks[role].can_be_retrained]
    left_alone = [f"The {role} of {parent.description.id} is a paper's, which is not retrained." for role in of_a_paper]
    new_labels = {role: digest for role, digest in new_labels.items() if role not in of_a_paper}
    if not new_labels:
        return RunResult(" ".join(left_alone), in_plain_words="A paper's model cannot be retrained.")
    examples, notes = _readable(examples, report)
    notes += left_alone
    if not all(example.patient for example in examples):
        notes.append(_PATIENTS_UNKNOWN)
    style = style_of(study) if settings.style and not settings.masked else None
    question = _question(parent.description, new_labels, examples, style)
    if (last := last_result(study)) and last.question == question and not last.model:
        return replace(last, notes=[*notes, "The labels are those of the last run, so its verdict stands."])

    run = _run(study, parent, list(new_labels), examples, style, device, report)
    _draw_comparison(comparison_picture(study), run)
    figures = {name: pair for verdict in run.verdicts for name, pair in verdict.figures.items()}
    why = "; ".join(verdict.why for verdict in run.verdicts)
    corrected = sum(row.status == "corrected" for row in rows)
    result = RunResult(f"The old model stays: {why}.", "", figures, notes, question, corrected, _NO_BETTER)
    now = study.settings()
    if now.frozen or now.model != settings.model:
        changed = "The old model stays: the study's model was changed or frozen during the run."
        return replace(result, message=changed, in_plain_words="")
    if run.learned:
        adapted = _write_adapted(study, parent.description, run, new_labels, figures)
        result = replace(
            result, message=f"{adapted.id} is now active: {why}.", model=adapted.id, in_plain_words=_BETTER
        )
        activate(study, adapted)
    study.set(last_run=result)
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
    learned = Adaptation.of(parent).labels
    digests = {role: queue.labels_digest(rows, role) for role in parent.networks if ready.suffices_for(role)}
    return {role: digest for role, digest in digests.items() if digest and digest != learned.get(role)}


def _readable(examples: list[Example], report: Reporter) -> tuple[list[Example], list[str]]:
    """One example per picture, less those whose file no longer gives that picture, and no more than a run takes."""
    kept: dict[str, Example] = {}
    notes = []
    for example in sorted(examples, key=queue.most_telling_first):
        try:
            example.read()
            kept.setdefault(example.picture, example)
        except FundusError as error:
            notes.append(f"Left out {error}")
        report(Progress("Reading photos", len(kept), min(len(examples), queue.MAX_EYES)))
        if len(kept) == queue.MAX_EYES:
            break
    return list(kept.values()), notes


def _question(parent: Description, labels: dict[Role, str], examples: Sequence[Example], style: Style | None) -> str:
    eyes = [(example.picture, example.patient) for example in examples]
    return short_digest(msgspec.json.encode([parent.id, labels, eyes, style.lessons if style else None]))


def _run(
    study: Study,
    parent: ModelFile,
    roles: list[Role],
    examples: list[Example],
    style: Style | None,
    device: str,
    report: Reporter,
) -> "Run":
    from fundus_viewer.training.retraining import Retraining
    from fundus_viewer.vision.device import choose_device, is_out_of_memory

    processor = choose_device(device)
    try:
        learned = learned_pictures(study, parent.description)
        return Retraining(parent, examples, learned, style, processor, report).run(roles)
    except Exception as error:
        if not is_out_of_memory(error):
            raise
        advice = "Close other programs." if processor.is_cpu else "Close other programs, or retrain with --device cpu."
        raise FundusError(
            f"Retraining ran out of memory on the {processor.label}; the model is as it was. {advice}"
        ) from error


def _write_adapted(
    study: Study, parent: Description, run: "Run", labels: dict[Role, str], figures: dict[str, tuple[float, float]]
) -> Description:
    inherited, pictures = Adaptation.of(parent), learned_pictures(study, parent)
    for role, examples in run.learned.items():
        pictures[role] |= {picture_digest(example.picture) for example in examples}
    adaptation = Adaptation(
        recipe="retrain",
        eyes=max(map(len, run.learned.values())),
        labels=inherited.labels | {role: labels[role] for role in run.learned},
        pictures={role: sorted(digests) for role, digests in pictures.items()},
        against_parent={name: (round(old, 4), round(new, 4)) for name, (old, new) in figures.items()},
        lessons=run.lessons if Role.OUTLINER in run.learned else all_lessons(study, parent.id),
    )
    description = Description(
        name="adapted",
        networks=run.model.description.networks,
        parent=parent.id,
        training=msgspec.to_builtins(adaptation),
        scores={name: new for name, (_, new) in adaptation.against_parent.items()},
    )
    return write_model(lambda named: study.models / named.file_name, ModelFile(description, run.model.weights))


def _draw_comparison(path: Path, run: "Run") -> None:
    """Old beside new, from the largest loss to the largest gain."""
    by_gain = sorted(run.trials, key=lambda trial: trial.dice_gain)
    if not by_gain:
        path.unlink(missing_ok=True)
        return
    pictures = []
    for trial in by_gain[:: math.ceil(len(by_gain) / COMPARED_EYES)]:
        photo, truth = trial.example.read(), trial.example.marks
        assert truth is not None
        for label, case in (("old", trial.old), ("new", trial.new)):
            picture = overlay(photo, disc_box(truth.disc, 1.4), 190, case.analysis.marks, reference=truth)
            pictures.append(captioned(picture, f"{label}: {case.overlap:.0%} overlap"))
    write_picture(path, tiled(pictures, columns=4))
