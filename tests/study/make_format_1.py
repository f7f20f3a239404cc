"""Make a study of format 1, and what release 0.3.0 exports from it, in the folder that is named.

This runs on the release's own code and test helpers, not on today's: put a copy of commit c1f5e4a on PYTHONPATH.
"""

import json
import os
import shutil
import sys
from dataclasses import asdict
from pathlib import Path

import cv2
import numpy as np
from fundus_viewer.review.sheets import Sheets
from tests.samples import Desk, another_eye, grade, run, save, save_dicom, with_cup_scaled, write_scaled_cups

from fundus_viewer.photos.reading import read_photo
from fundus_viewer.study.locating import open_study
from fundus_viewer.vision.model_file import read_description
from fundus_viewer.workflows.analyse import load_analyzer, study_model

CORRECTED = 16


def small_eye(seed, side=400):
    return cv2.resize(another_eye(seed), (side, side), interpolation=cv2.INTER_AREA)


def take_photos(photos):
    for seed in range(CORRECTED):
        save(photos / f"{seed + 1}_{'OD' if seed % 2 else 'OS'}_20230105.jpg", small_eye(seed), quality=80)
    assert run("analyze", photos) == 0
    masks = write_scaled_cups(photos, photos.parent / "masks", 0.75)
    assert run("import", photos, "--masks", masks, "--grader", "Ann") == 0
    shutil.rmtree(masks)
    for seed, name in enumerate(["20_OS_20230105", "20_OD_20230105", "20_OS_20240105", "21_OD_20240105"], 20):
        save(photos / f"{name}.jpg", small_eye(seed), quality=80)
    save(photos / "both.jpg", np.hstack([small_eye(31), small_eye(32)]), quality=80)
    save_dicom(photos / "left.dcm", small_eye(40, 280), PixelSpacing=[0.04, 0.04])
    save_dicom(photos / "right.dcm", small_eye(41, 280), PixelSpacing=[0.04, 0.04], ImageLaterality="R")
    save(photos / "stretched.jpg", cv2.resize(small_eye(50), (520, 400)), quality=80)
    save(photos / "unreviewed.jpg", small_eye(60), quality=80)
    (photos / "empty.jpg").touch()
    assert run("analyze", photos) == 0
    assert run("patients", photos, "--pattern", "{patient}_{eye}_{visit}", "--grader", "Lead") == 0
    assert run("settings", photos, "--vcdr-flag", 0.4) == 0


def go_to(session, file):
    session.go_to(next(row.id for row in session.listing.rows.values() if row.file == file))


def position_of(photos, file):
    with Desk(photos) as session:
        return [row.file for row in session.listing.rows.values()].index(file)


def grade_twice(photos):
    for file, ann, bo in [
        ("20_OS_20230105.jpg", 0.4, 0.5),
        ("20_OD_20230105.jpg", 0.3, 0.7),
        ("left.dcm", 0.3, 0.6),
    ]:
        grade(photos, "Ann", ann, position_of(photos, file))
        grade(photos, "Bö", bo, position_of(photos, file))
    with Desk(photos, "Lead", lead=True) as session:
        session.set_adjudicating(True)
        go_to(session, "left.dcm")
        session.average_rivals()
        assert session.accept()


def decide_all_else(photos):
    with Desk(photos) as session:
        go_to(session, "stretched.jpg")
        session.redraw(with_cup_scaled(session.work.outlines, 0.75), "dragged the cup")
        for decide in (session.toggle_flag, session.cycle_tilt, session.cycle_disc_size, session.cycle_eye):
            decide()
        session.toggle_finding("notch")
        session.write_note("=메모, “quoted”")
        session.accept()
        go_to(session, "20_OS_20240105.jpg")
        work, study = session.work, session.study
        photo, analyzer = read_photo(study.photo_path(work.entry)), load_analyzer(study_model(study), "cpu")
        session.take_pointed(work.entry.id, analyzer.analyse_at(photo, photo.box, work.outlines.disc.centre))
        session.mark_no_cup()
        go_to(session, "21_OD_20240105.jpg")
        session.mark_ungradable("blurred")
        go_to(session, "both.jpg")
        session.accept_in_grid([Sheets(study).fetch(session.row.entry)])
        session.leave_out(session.current, True)


def export_everything(photos, out):
    formats = {"csv": "report.csv", "gradings": "gradings.csv", "audit": "audit.csv", "coco": "outlines.json"}
    options = [part for name, file in formats.items() for part in (f"--{name}", out / file)]
    assert run("export", photos, *options) == 0
    assert run("export", photos, "--csv", out / "shared.csv", "--pseudonymise", out / "key.csv") == 0
    assert run("agreement", photos, "--csv", out / "agreement.csv") == 0


def keep_a_graded_copy(photos, root):
    copy, merged = (shutil.copytree(photos, root / name) for name in ("copy", "merged"))
    grade(copy, "Cy", 0.45, position_of(copy, "right.dcm"))
    assert run("merge", merged, copy) == run("export", merged, "--csv", root / "expected" / "merged.csv") == 0
    shutil.copyfile(copy / "fundus-study" / "study.sqlite", root / "copy.sqlite")
    shutil.rmtree(copy)
    shutil.rmtree(merged)


def leave_an_edit_undelivered(photos, root):
    with Desk(photos) as session:
        go_to(session, "unreviewed.jpg")
        session.saver.close()
        session.redraw(with_cup_scaled(session.work.outlines, 1.2), "dragged the cup")
        session.accept()
    kept = shutil.copytree(photos / "fundus-study", root / "kept"), shutil.copytree(root / "home", root / "kept home")
    assert run("export", photos, "--csv", root / "expected" / "delivered.csv") == 0
    for copy, original in zip(kept, (photos / "fundus-study", root / "home"), strict=True):
        shutil.rmtree(original)
        copy.rename(original)


if __name__ == "__main__":
    root = Path(sys.argv[1])
    os.environ["FUNDUS_VIEWER_HOME"] = str(root / "home")
    photos = root / "photos"
    photos.mkdir(parents=True)
    open_study(photos).set(root="/photos")
    take_photos(photos)
    assert run("retrain", photos) == run("analyze", photos) == 0
    description = read_description(study_model(open_study(photos)))
    (root / "expected").mkdir()
    (root / "expected" / "model.json").write_text(json.dumps(asdict(description)))
    for backup in sorted(open_study(photos).backups.iterdir())[:-1]:
        backup.unlink()
    grade_twice(photos)
    decide_all_else(photos)
    export_everything(photos, root / "expected")
    keep_a_graded_copy(photos, root)
    leave_an_edit_undelivered(photos, root)
