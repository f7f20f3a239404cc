"""Sync programs, backups and restoring."""

import os
import shutil
import time

import pytest

from fundus_viewer.review import decisions
from fundus_viewer.study import backups
from fundus_viewer.study.opening import open_study
from fundus_viewer.study.outbox import Outbox
from harness.samples import Windowless, grade, report, rings, run, wait_until

FIRST = "1_OD_20230105.jpg"
DAY = 24 * 3600


@pytest.mark.parametrize(
    "name",
    [
        "study-DESKTOP-7Q2.sqlite",
        "study (Ann's conflicted copy 2027-01-04).sqlite",
        "study.sync-conflict-20270104-093000-ABCDEFG.sqlite",
        "study 2.sqlite",
    ],
)
def test_work_and_settings_come_back_from_a_conflict_copy(name, folder, caplog):
    study = open_study(folder)
    older = study.path.read_bytes()
    grade(folder, "Ann", 0.7)
    assert run("settings", folder, "--masked") == 0
    study.path.rename(study.path.with_name(name))
    study.path.write_bytes(older)
    study.spare_settings.unlink()
    assert (report(folder)[FIRST]["vcdr"], open_study(folder).settings().masked) == ("0.700", True)
    assert f"2 revisions, which it has taken back from “{name}”" in caplog.text
    caplog.clear()
    assert run("settings", folder, "--no-masked") == 0
    assert not open_study(folder).settings().masked and not caplog.text


def test_work_comes_back_from_a_backup_which_no_later_one_pushes_out(folder, caplog):
    study = open_study(folder)
    older = study.path.read_bytes()
    with Windowless(folder, "Bo") as session:
        grade(folder, "Ann", 0.7, position=1)
        backups.back_up(study)
        study.path.write_bytes(older)
        for step in range(9):
            session.decide(decisions.redraw, rings(0.3 + step / 50), "drew")
            wait_until(lambda: not session.saver.unseen_since(time.monotonic()))
            backups.back_up(study)
    assert [row["status"] for row in report(folder).values()][:2] == ["draft", "corrected"]
    assert "taken back" in caplog.text


def test_yesterdays_backup_outlives_an_hours_work(folder):
    study, made = open_study(folder), {}
    for step, days_ago in enumerate([70, 2, 1, 1, *[0] * 8]):
        grade(folder, "Ann", 0.3 + step / 50)
        backups.back_up(study)
        made[step] = backups.list_backups(study)[-1]
        os.utime(made[step], (time.time() - days_ago * DAY,) * 2)
    assert [step for step in made if made[step].exists()] == [0, 1, 3, 7, 8, 9, 10, 11]


@pytest.mark.parametrize("lose", [lambda path: path.write_bytes(b"rubbish" * 9999), os.unlink, lambda path: None])
def test_restoring_keeps_the_latest_settings(lose, folder):
    assert run("settings", folder, "--masked", "--vcdr-flag", 0.5) == 0
    lose(open_study(folder).path)
    assert run("restore", folder) == 0
    settings = open_study(folder).settings()
    assert (settings.masked, settings.vcdr_flag) == (True, 0.5)


def test_a_study_begun_anew_owes_nothing_to_the_old_ones_settings(folder):
    assert run("settings", folder, "--masked") == 0
    study = open_study(folder)
    study.path.unlink()
    shutil.rmtree(study.backups)
    assert not open_study(folder).settings().masked


def test_setting_patients_makes_a_backup_first(folder):
    grade(folder, "Ann", 0.7)
    assert run("patients", folder, "--pattern", "{patient}_*", "--grader", "Lead") == 0
    assert backups.list_backups(open_study(folder))[-1].name.startswith("000000002")


def test_settings_wait_in_the_outbox_and_are_applied_once(folder, tmp_path):
    windowless = Windowless(folder)
    with windowless as session:
        moved = folder.rename(tmp_path / "moved")
        session.change_settings(session.study, {"masked": True}, then=list)
        wait_until(lambda: windowless.trouble)
    assert open_study(moved).settings().masked
    assert run("settings", moved, "--no-masked") == 0
    assert not open_study(moved).settings().masked


def test_the_saving_thread_reports_an_unforeseen_error_and_goes_on(folder, monkeypatch):
    windowless = Windowless(folder)
    with windowless as session:
        with monkeypatch.context() as patch:
            patch.setattr(Outbox, "deliver", lambda *arguments, **options: 1 / 0)
            session.decide(decisions.redraw, rings(0.7), "drew")
            wait_until(lambda: windowless.trouble)
        assert "kept on this computer" in windowless.trouble[0] and "ZeroDivisionError" in windowless.trouble[0]
        wait_until(lambda: windowless.trouble[-1] == "")
        assert windowless.study.revision_count() == 1


@pytest.mark.parametrize(("name", "is_taken_in"), [("trial-bo.sqlite", False), ("trial-DESKTOP-7Q2.sqlite", True)])
def test_beside_a_named_study_file_only_a_conflict_copy_is_taken_in(name, is_taken_in, folder, tmp_path):
    shutil.copy(open_study(folder).path, tmp_path / "trial.sqlite")
    grade(folder, "Bo", 0.7)
    shutil.copy(open_study(folder).path, tmp_path / name)
    assert (report(folder, "--study", tmp_path / "trial.sqlite")[FIRST]["grader"] == "Bo") == is_taken_in
