"""Retraining through the public commands, scored on eyes that the run did not see. Every model is thrown away."""

import argparse
import shutil
from dataclasses import replace

import numpy as np

from benchmarks.common import cases, command, examples, scratch_folder, show
from fundus_viewer.photos.masks import render_mask
from fundus_viewer.study.opening import open_study
from fundus_viewer.training.evaluation import run_cases, summarise
from fundus_viewer.training.finetuning import fine_tune
from fundus_viewer.vision.catalogue import find_model
from fundus_viewer.vision.device import choose_device
from fundus_viewer.vision.model_file import Role, read_model, write_model
from fundus_viewer.workflows.analyse import load_analyzer
from harness.samples import save, with_cup_scaled

OTHER_SETS = ("refuge", "drishti", "papila", "drions", "idrid", "palm")


def retrained(folder, corrections, device):
    """Import the corrections and retrain; give the new model's file, or None if the old one stays."""
    (folder / "photos").mkdir(parents=True)
    for number, example in enumerate(corrections):
        name, photo = f"{example.patient or 'x'}_{number}", example.read()
        shutil.copyfile(example.path, folder / "photos" / f"{name}.jpg")
        save(folder / "masks" / f"{name}.png", render_mask(example.marks, photo.width, photo.height))
    command("analyze", folder / "photos")
    command("import", folder / "photos", "--masks", folder / "masks", "--grader", "Site")
    if corrections[0].patient:
        command("patients", folder / "photos", "--pattern", "{patient}_*", "--grader", "Site")
    code, message, took, megabytes = command("retrain", folder / "photos", "--device", device)
    show(f"{folder.name}: exit {code}, {took:.0f} s, {megabytes:.0f} MB", message)
    study = open_study(folder / "photos")
    return None if code else find_model(study.settings().model, study.models)


def compare(name, unseen, model):
    before, after = (
        summarise(run_cases(load_analyzer(path, "auto"), unseen))
        for path in (find_model(None), model or find_model(None))
    )
    changes = (
        f"{figure} {before[figure].value:.3f} → {after[figure].value:.3f}"
        for figure in ("disc_dice", "cup_dice", "vcdr_error")
    )
    show(f"{name}, {len(unseen)} unseen eyes", ", ".join(changes))


def forgetting(name, model, before):
    if model:
        others = [dataset for dataset in OTHER_SETS if dataset != name]
        show(
            f"disc Dice elsewhere, after {name}",
            ", ".join(f"{d} {disc_dice(d, model) - before[d]:+.3f}" for d in others),
        )


def disc_dice(dataset, model=None):
    return np.mean([case.dice("disc") for case in cases(dataset, model=model)])


def narrower_cups(scratch, device, before):
    site = [replace(example, marks=with_cup_scaled(example.marks, 0.8)) for example in examples("refuge")]
    model = retrained(scratch / "narrow cups", site[:40], device)
    compare("narrow cups", site[40:], model)
    forgetting("refuge", model, before)


def another_camera(scratch, device, before):
    eyes = sorted(examples("papila"), key=lambda example: example.patient)
    for count in (14, 18, 22):
        model = retrained(scratch / f"papila, {count} corrections", eyes[:count], device)
        compare(f"papila, {count} corrections", eyes[max(count, 18) :], model)


def learning_curve(scratch, device, before):
    """Thirteen patients are too few for the gate to be sure, so this shows the fine-tuning without it."""
    eyes, shipped = sorted(examples("papila"), key=lambda example: example.patient), read_model(find_model(None))
    for count in (6, 12, 18):
        weights = fine_tune(shipped, Role.OUTLINER, eyes[:count], choose_device(device), lambda *_: None)
        write_model(
            model := scratch / "ungated.safetensors", replace(shipped, weights=shipped.weights | {"outliner": weights})
        )
        compare(f"papila, learning from {count} eyes", eyes[18:], model)
    forgetting("papila", model, before)


def shuffled(scratch, device, before):
    eyes = examples("refuge")[:40]
    donors = eyes[1:] + eyes[:1]
    retrained(
        scratch / "shuffled masks", [replace(e, marks=d.marks) for e, d in zip(eyes, donors, strict=True)], device
    )

    def with_cup_of(eye, donor):
        moved = donor.marks.mapped(donor.marks.disc.box, eye.marks.disc.box)
        return replace(eye, marks=eye.marks.with_drawn("cup", moved.cup))

    retrained(
        scratch / "shuffled cups in the right discs",
        [with_cup_of(*pair) for pair in zip(eyes, donors, strict=True)],
        device,
    )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (narrower_cups, another_camera, learning_curve, shuffled)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=", ".join(parts))
    parser.add_argument("--device", default="cpu")
    options = parser.parse_args()
    with scratch_folder() as temporary:
        shipped = {dataset: disc_dice(dataset) for dataset in OTHER_SETS}
        for part in options.parts or parts:
            parts[part](temporary, options.device, shipped)
