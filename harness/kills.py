"""Kill the program at random moments, and check that the study holds all that was shown as done."""

import multiprocessing
import os
import random
import shutil
import time
from pathlib import Path

from fundus_viewer.study.folders import open_folder
from fundus_viewer.study.opening import open_study
from fundus_viewer.study.rows import load_rows
from fundus_viewer.study.storage.database import check
from fundus_viewer.vision.model_file import read_model
from fundus_viewer.workflows.analyse import analyse_folder
from fundus_viewer.workflows.models import study_model
from harness.samples import read_csv, read_rows, run, write_scaled_cups

OLD_STUDY = Path(__file__).with_name("format-1-reading-centre.zip")  # as release 0.3.0 wrote it


def edit(folder, masks, say):
    from PySide6.QtWidgets import QApplication

    from harness.window import Grader

    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    app, grader = QApplication([]), Grader(folder)
    say(None)
    while True:
        grader.drag_edge("cup", random.randrange(96), (random.uniform(-4, 4), random.choice([-4, 4])))
        app.processEvents()
        for head in grader.session.shown.heads:
            say(head.id)
        if random.random() < 0.2:
            grader.press("Return")


def analyse(folder, masks, say):
    shutil.rmtree(folder / "fundus-study")
    say(None)
    analyse_folder(open_folder(folder), report=lambda progress: say(progress.done))


def import_(folder, masks, say):
    say(None)
    run("import", folder, "--masks", masks, "--grader", "Bo")


def retrain(folder, masks, say):
    from fundus_viewer.training import finetuning

    # A short run puts the moments that write within reach of the kill.
    finetuning.steps_for = lambda role, eyes: 5
    run("import", folder, "--masks", masks, "--grader", "Bo")
    say(None)
    run("retrain", folder)


def migrate(folder, masks, say):
    say(None)
    open_study(folder)


ACTIVITIES = {
    "editing": (edit, 0.8),
    "analysing": (analyse, 1.0),
    "importing": (import_, 0.5),
    "retraining": (retrain, 4.0),
    "migrating": (migrate, 0.12),
}


def _victim(work, folder, masks, pipe, home):
    os.environ["FUNDUS_VIEWER_HOME"] = home
    work(folder, masks, pipe.send)


def kill_during(activity, template, scratch, times, seed=0):
    """What was lost, in words; nothing, if all is well."""
    (work, seconds), rng, losses = ACTIVITIES[activity], random.Random(seed), []
    masks = write_scaled_cups(template, scratch / f"{activity}-masks", 0.75)
    source = _old_study(scratch) if activity == "migrating" else template
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["harness.samples", "fundus_viewer.training.retraining", "torch._dynamo"])
    for number in range(times):
        folder = shutil.copytree(source, scratch / f"{activity}-{number}")
        ours, theirs = context.Pipe(duplex=False)
        victim = context.Process(target=_victim, args=(work, folder, masks, theirs, os.environ["FUNDUS_VIEWER_HOME"]))
        victim.start()
        theirs.close()
        ours.recv()
        time.sleep(rng.uniform(0, seconds))
        victim.kill()
        victim.join()
        losses += [f"{activity} {number}: {loss}" for loss in _losses(activity, folder, masks, list(_drain(ours)))]
        shutil.rmtree(folder)
        shutil.rmtree(Path(os.environ["FUNDUS_VIEWER_HOME"]) / "outbox", ignore_errors=True)
    return losses


def _old_study(scratch):
    shutil.unpack_archive(OLD_STUDY, scratch / "old")
    return scratch / "old" / "photos"


def _drain(pipe):
    try:
        while pipe.poll():
            yield pipe.recv()
    except (EOFError, OSError):
        return


def _losses(activity, folder, masks, said):
    study = open_study(folder)
    check(study.path, thoroughly=True)
    if activity == "migrating":
        expected = folder.parent / "old" / "expected"
        if study.revision_ids() != {line["revision"] for line in read_csv(expected / "audit.csv")}:
            yield "the history has changed"
        if [row["vcdr"] for row in read_rows(folder)] != [row["vcdr"] for row in read_csv(expected / "report.csv")]:
            yield "the report has changed"
        return
    read_model(study_model(study))
    if activity == "editing" and (lost := set(said) - {revision.id for revision in study.revisions()}):
        yield f"{len(lost)} gestures are gone"
    if activity == "analysing" and analyse_folder(open_folder(folder)) > len(load_rows(study)) - max(said, default=0):
        yield "photos were analysed twice"
    if activity == "importing":
        run("import", folder, "--masks", masks, "--grader", "Bo")
    wanted = {"analysing": "automatic", "importing": "corrected", "retraining": "corrected"}.get(activity)
    if wanted and {row.status for row in load_rows(study)} != {wanted}:
        yield f"not every eye is {wanted}"
