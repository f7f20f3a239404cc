"""Retraining through the public commands, scored on eyes that the run did not see. Every model is thrown away."""

import argparse
import shutil
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import replace
from functools import cache

import cv2
import numpy as np

from benchmarks.common import cases, command, examples, scratch_folder, show
from fundus_viewer.anatomy.analysis import DOUBTFUL
from fundus_viewer.anatomy.outline import Outline, dice
from fundus_viewer.photos.masks import render_mask
from fundus_viewer.study.opening import open_study
from fundus_viewer.study.rows import load_rows
from fundus_viewer.workflows.models import study_model
from harness.samples import save, with_cup_scaled

SETS = ("refuge", "drishti", "papila", "drions", "idrid", "palm")


class Site:
    """A study with imported corrections, and with eyes that nobody has graded."""

    def __init__(self, folder, corrections, unseen=(), style="--style"):
        self.name, self.photos = folder.name, folder / "photos"
        self.unseen = {f"unseen_{number}.jpg": example for number, example in enumerate(unseen)}
        self.photos.mkdir(parents=True)
        for name, example in self.unseen.items():
            shutil.copyfile(example.path, self.photos / name)
        for number, example in enumerate(corrections):
            name, photo = f"{example.patient or number}_{number}", example.read()
            shutil.copyfile(example.path, self.photos / f"{name}.jpg")
            save(folder / "masks" / f"{name}.png", render_mask(example.marks, photo.width, photo.height))
        command("analyze", self.photos)
        command("patients", self.photos, "--pattern", "{patient}_*", "--grader", "Site")
        command("import", self.photos, "--masks", folder / "masks", "--grader", "Site")
        command("settings", self.photos, style)

    def retrain(self, device):
        code, message, took, megabytes = command("retrain", self.photos, "--device", device)
        show(f"{self.name}: exit {code}, {took:.0f} s, {megabytes:.0f} MB", message)

    def show_proposals(self, model):
        command("analyze", self.photos)
        for setting in ("--no-style", "--style"):
            was_on = open_study(self.photos).settings().style
            command("settings", self.photos, setting)
            show(f"{self.name}: {len(self.unseen)} unseen eyes, {model} model, {setting}", self._figures())
            command("settings", self.photos, "--style" if was_on else "--no-style")

    def compare(self, device):
        self.show_proposals("old")
        self.retrain(device)
        self.show_proposals("new")

    def _figures(self):
        rows = [row for row in load_rows(open_study(self.photos)) if row.file in self.unseen]
        pairs = [(self.unseen[row.file].marks, row) for row in rows]
        overlap = np.mean([dice(truth.cup, row.marks and row.marks.cup) for truth, row in pairs])
        error = np.mean([abs(truth.vcdr - (row.vcdr or 0)) for truth, row in pairs])
        doubtful = np.mean([row.doubt is None or row.doubt >= DOUBTFUL for row in rows])
        return f"cup Dice {overlap:.3f}, vCDR error {error:.3f}, doubtful {doubtful:.0%}"


@cache
def disc_dice(dataset, model=None):
    return np.mean([case.dice("disc") for case in cases(dataset, model=model)])


def show_forgetting(site):
    model = study_model(open_study(site.photos))
    changes = (f"{dataset} {disc_dice(dataset, model) - disc_dice(dataset):+.3f}" for dataset in SETS)
    show(f"{site.name}: disc Dice on each set", ", ".join(changes))


@contextmanager
def one_core_busy():
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as process:
        try:
            yield
        finally:
            process.kill()


def with_cup_by_pallor(example):
    """The cup is where the disc is palest. That lies in the pixels, which a style never sees."""
    photo, disc = example.read(), example.marks.disc
    inside = np.zeros((photo.height, photo.width), np.uint8)
    disc.paint(inside, 1)
    vessel = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (round(disc.diameter / 6),) * 2)
    green = cv2.morphologyEx(photo.pixels[..., 1], cv2.MORPH_CLOSE, vessel).astype(np.float32)
    green = cv2.GaussianBlur(green, (0, 0), disc.diameter / 25)
    darkest, palest = np.percentile(green[inside > 0], [5, 99])
    cup = Outline.from_mask((inside > 0) & (green > darkest + 0.6 * (palest - darkest)))
    return replace(example, marks=example.marks.with_drawn("cup", cup))


def narrower_cups(scratch, device):
    eyes = [replace(example, marks=with_cup_scaled(example.marks, 0.8)) for example in examples("refuge")]
    site = Site(scratch / "narrow cups", eyes[:40], eyes[40:], "--no-style")
    site.compare(device)
    show_forgetting(site)
    busy = Site(scratch / "narrow cups, one core busy", eyes[:40], style="--no-style")
    with one_core_busy():
        busy.retrain(device)


def cups_by_pallor(scratch, device):
    eyes = [with_cup_by_pallor(example) for example in examples("refuge")]
    Site(scratch / "cups by pallor", eyes[:40], eyes[40:]).compare(device)


def another_camera(scratch, device):
    eyes = sorted(examples("papila"), key=lambda example: example.patient)
    for count in (14, 18, 22):
        site = Site(scratch / f"papila, {count} corrections", eyes[:count], eyes[count:], "--no-style")
        site.compare(device)
    show_forgetting(site)


def shuffled(scratch, device):
    def with_cup_of(eye, donor):
        moved = donor.marks.mapped(donor.marks.disc.box, eye.marks.disc.box)
        return replace(eye, marks=eye.marks.with_drawn("cup", moved.cup))

    eyes = examples("refuge")[:40]
    pairs = list(zip(eyes, eyes[1:] + eyes[:1], strict=True))
    masks = [replace(eye, marks=donor.marks) for eye, donor in pairs]
    cups = [with_cup_of(eye, donor) for eye, donor in pairs]
    Site(scratch / "shuffled masks", masks, style="--no-style").retrain(device)
    Site(scratch / "shuffled cups in the right discs", cups, style="--no-style").retrain(device)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (narrower_cups, cups_by_pallor, another_camera, shuffled)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=", ".join(parts))
    parser.add_argument("--device", default="cpu")
    options = parser.parse_args()
    with scratch_folder() as temporary:
        for part in options.parts or parts:
            parts[part](temporary, options.device)
