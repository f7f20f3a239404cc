"""Photos, files and studies that are all made from the public-domain sample."""

import csv
import os
import subprocess
import sys
import tempfile
import time
from functools import cache
from pathlib import Path

import cv2
import numpy as np
import pydicom
from PIL import Image
from pydicom import uid

from fundus_viewer.anatomy.marks import Marks
from fundus_viewer.anatomy.outline import Outline
from fundus_viewer.cli.main import main
from fundus_viewer.files import bundled
from fundus_viewer.photos.masks import render_mask
from fundus_viewer.review import decisions
from fundus_viewer.review.loading import EyeLoader
from fundus_viewer.review.saver import Saver
from fundus_viewer.review.session import Session
from fundus_viewer.review.snapshot import Snapshot
from fundus_viewer.study.folders import open_folder
from fundus_viewer.study.opening import open_study
from fundus_viewer.study.rows import load_rows

SAMPLE = bundled("resources") / "sample" / "retina.jpg"
SIDE = 800
DISC = (128, 363)  # where the disc lies in retina(), a left eye
FOVEA = (402, 398)


@cache
def _retina():
    return np.asarray(Image.open(SAMPLE).resize((SIDE, SIDE), Image.Resampling.LANCZOS))


def retina():
    return _retina().copy()


def another_eye(seed):
    """The sample, turned, tinted and with a cup of another size. Odd seeds are right eyes."""
    rng = np.random.default_rng(seed)
    offsets = np.mgrid[:SIDE, :SIDE][::-1] - np.array(DISC)[:, None, None]
    x, y = (offsets * (1 + rng.uniform(-0.6, 0.6) * (1 - np.hypot(*offsets) / 62).clip(0))).astype(np.float32)
    pixels = cv2.remap(_retina(), x + DISC[0], y + DISC[1], cv2.INTER_LINEAR)
    turn = cv2.getRotationMatrix2D((SIDE / 2, SIDE / 2), rng.uniform(-15, 15), 1)
    pixels = (cv2.warpAffine(pixels, turn, (SIDE, SIDE)) * rng.uniform(0.85, 1, 3)).astype(np.uint8)
    return np.ascontiguousarray(pixels[:, ::-1]) if seed % 2 else pixels


def with_blob_for_disc(pixels, centre, diameter, seed):
    """The disc is painted out, and a bright spot of its size lies in its place or elsewhere."""
    rng, (height, width, _) = np.random.default_rng(seed), pixels.shape
    y, x = np.mgrid[:height, :width]
    from_disc = np.hypot(x - centre[0], y - centre[1])[..., None] / diameter
    is_lit = pixels.max(axis=2, keepdims=True) > 8
    surroundings = pixels[((from_disc > 1) & (from_disc < 1.5) & is_lit)[..., 0]].mean(axis=0)
    hidden = ((1.4 - from_disc) / 0.5).clip(0, 1) * is_lit
    image = pixels * (1 - hidden) + surroundings * hidden
    spot = centre if seed % 2 else rng.uniform(0.3, 0.7, 2) * (width, height)
    from_spot = np.hypot(x - spot[0], y - spot[1])[..., None] / diameter
    blob = ((0.5 - from_spot) / rng.uniform(0.02, 0.4) + 0.5).clip(0, 1) * rng.uniform(0.6, 1) * is_lit
    colour = 255, rng.uniform(190, 255), rng.uniform(100, 220)
    return (image * (1 - blob) + blob * colour).astype(np.uint8)


def save(path, pixels, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path, **{"quality": 95} | options)
    return path


def save_dicom(path, pixels, syntax=uid.ExplicitVRLittleEndian, colour="RGB", frame=None, **tags):
    dataset = pydicom.Dataset()
    dataset.file_meta = pydicom.dataset.FileMetaDataset()
    dataset.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
    dataset.set_pixel_data(pixels, "RGB" if frame else colour, 8)
    dataset.update(
        {
            "SpecificCharacterSet": "ISO_IR 192",
            "SOPClassUID": uid.OphthalmicPhotography8BitImageStorage,
            "StudyInstanceUID": uid.generate_uid(),
            "SeriesInstanceUID": uid.generate_uid(),
            "Modality": "OP",
            "PatientName": "Sécret^Name",
            "PatientID": "007",
            "StudyDate": "20240331",
            "StudyTime": "101500",
            "StudyID": "1",
            "SeriesNumber": 1,
            "ImageLaterality": "L",
            "PixelSpacing": [0.015, 0.015],
        }
        | tags
    )
    if frame:
        dataset.PixelData = pydicom.encaps.encapsulate([frame])
        dataset["PixelData"].VR = "OB"
        dataset.PhotometricInterpretation = colour
    dataset.file_meta.TransferSyntaxUID = syntax
    dataset.save_as(path, enforce_file_format=True)
    return path


def rings(vcdr=0.5, centre=DISC, diameter=120):
    return Marks(Outline.ellipse(centre, diameter, diameter), Outline.ellipse(centre, vcdr * diameter, vcdr * diameter))


def with_cup_scaled(marks, factor):
    return Marks(marks.disc, Outline(marks.cup.centre, marks.cup.radii * factor))


def run(*arguments):
    """The command's exit code, or its error message."""
    try:
        main([str(argument) for argument in arguments])
    except SystemExit as exit_:
        return exit_.code
    return 0


def as_plain_user(*arguments):
    """Root ignores permissions unless it gives up the right to."""
    humble = (
        ["setpriv", "--bounding-set=-dac_override,-dac_read_search", "--inh-caps=-all"] if os.geteuid() == 0 else []
    )
    return subprocess.run(
        [*humble, sys.executable, "-m", "fundus_viewer", *arguments], capture_output=True, text=True, check=True
    )


def wait_until(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def read_csv(path):
    with open(path, newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def read_rows(folder, *options):
    """The exported report."""
    with tempfile.TemporaryDirectory() as scratch:
        assert run("export", folder, "--csv", Path(scratch, "report.csv"), *options) == 0
        return read_csv(Path(scratch, "report.csv"))


def report(folder, *options):
    """The same, by file name."""
    return {row["file"]: row for row in read_rows(folder, *options)}


def write_scaled_cups(folder, masks, factor):
    """Masks of the plain model's outlines, as a site with narrower or wider cups would draw them."""
    study = open_study(folder)
    for row in load_rows(study):
        if row.entry.missing or not row.entry.summary.marks:
            continue
        outlines = with_cup_scaled(row.entry.summary.marks, factor)
        save(masks / f"{row.file}.png", render_mask(outlines, row.entry.width, row.entry.height))
    return masks


class Windowless:
    """A session without a window, which loads its eyes at once."""

    def __init__(self, folder, grader="Ann", lead=False):
        self.trouble = []
        self.session = session = Session(Snapshot(open_folder(folder), grader, lead), Saver(self.trouble.append))
        self.study, loader = session.study, EyeLoader(session.study_of)
        session.moved.connect(lambda: session.show(loader.load(session.row.entry)))
        session.step(1)

    def __enter__(self):
        return self.session

    def __exit__(self, *error):
        self.session.saver.close()


def grade(folder, grader, vcdr, position=0, tilted=None):
    """Have a grader accept one eye with this vCDR."""
    with Windowless(folder, grader) as session:
        session.go_to(session.listing.order[position])
        proposal = session.shown.first_proposal.marks
        session.decide(decisions.redraw, with_cup_scaled(proposal, vcdr / proposal.vcdr), "drew")
        session.decide(decisions.remark, "tilt", tilted=tilted)
        assert session.decide_and_go_on(decisions.accept)


def decide(folder, grader, decision, *details, position=0, **named):
    with Windowless(folder, grader) as session:
        session.go_to(session.listing.order[position])
        session.decide(decision, *details, **named)


def adjudicate(folder, decision=None, *details, **named):
    """On the first eye: decide something, and press Enter. False if that is refused."""
    with Windowless(folder, "Lead", lead=True) as session:
        session.set_adjudicating(True)
        if decision:
            session.decide(decision, *details, **named)
        return session.decide_and_go_on(decisions.accept)


def correct_cups(session, factor, eyes):
    """From the eye on screen on, draw each cup so many times the plain model's size, and press Enter."""
    for _ in range(eyes):
        session.decide(decisions.redraw, with_cup_scaled(session.shown.proposal.plain.marks, factor), "drew")
        assert session.decide_and_go_on(decisions.accept)
