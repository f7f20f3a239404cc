import resource
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from fundus_viewer.review import decisions
from fundus_viewer.study.opening import open_study
from harness import kills
from harness.samples import Windowless, grade, report, rings, run, wait_until, write_scaled_cups

FIRST = "1_OD_20230105.jpg"


@pytest.mark.parametrize("activity", kills.ACTIVITIES)
def test_a_kill_loses_nothing(activity, clinic, tmp_path):
    assert kills.kill_during(activity, clinic, tmp_path, times=2) == []


def test_edits_wait_on_this_computer_while_the_folder_is_gone(folder):
    windowless = Windowless(folder)
    with windowless as session:
        away = folder.rename(folder.parent / "away")
        session.decide(decisions.redraw, rings(0.7), "drew")
        wait_until(lambda: windowless.trouble)
        assert "kept on this computer" in windowless.trouble[0]
    assert not folder.exists()
    away.rename(folder)
    assert report(folder)[FIRST]["vcdr"] == "0.700"


@pytest.mark.parametrize(("room", "message"), [(8000, "kept on this computer"), (100, "could not be saved anywhere")])
def test_a_full_disk_is_reported_and_the_edit_is_written_later(room, message, folder):
    windowless, limits = Windowless(folder), resource.getrlimit(resource.RLIMIT_FSIZE)
    with windowless as session:
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
        try:
            session.decide(decisions.redraw, rings(0.7), "drew")
            wait_until(lambda: windowless.trouble)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        assert message in windowless.trouble[0]
        wait_until(lambda: windowless.trouble[-1] == "")
        assert (len(windowless.study.revisions()), session.saver.at_risk) == (1, False)


def test_two_windows_and_a_command_lose_no_revision(folder, tmp_path):
    masks = write_scaled_cups(folder, tmp_path / "masks", 0.8)
    script = """if True:
        import sys, pathlib
        from fundus_viewer.review import decisions
        from harness.samples import Windowless, rings
        with Windowless(pathlib.Path(sys.argv[1]), "Ann") as session:
            for step in range(40):
                session.decide(decisions.redraw, rings(float(sys.argv[2]) + step / 100), "drew")"""
    commands = [
        # Each has its own sizes: drawing just what the other window has saved is no change.
        *(["-c", script, folder, smallest] for smallest in ("0.2", "0.205")),
        ["-m", "fundus_viewer", "import", folder, "--masks", masks, "--grader", "Bo"],
    ]
    assert [process.wait() for process in [subprocess.Popen([sys.executable, *c]) for c in commands]] == [0, 0, 0]
    assert len(open_study(folder).revisions()) == 84


def test_revisions_cannot_be_changed(folder):
    grade(folder, "Ann", 0.7)
    with (
        closing(sqlite3.connect(open_study(folder).path)) as db,
        pytest.raises(sqlite3.IntegrityError, match="append-only"),
    ):
        db.execute("DELETE FROM revisions")


@pytest.mark.parametrize("damaged", [slice(0, 16384), slice(2 * 16384, 4 * 16384)])
def test_a_damaged_study_is_left_alone_and_restored_with_its_newer_work(damaged, folder):
    grade(folder, "Ann", 0.7)
    path = open_study(folder).path
    content = bytearray(path.read_bytes())
    content[damaged] = b"\xa5" * len(content[damaged])
    path.write_bytes(content)
    assert "fundus-viewer restore" in run("analyze", folder)
    assert path.read_bytes() == content
    assert run("restore", folder) == 0
    assert (report(folder)[FIRST]["status"], report(folder)[FIRST]["vcdr"]) == ("corrected", "0.700")
    assert [kept.read_bytes() for kept in path.parent.glob("*.replaced-*")] == [content]


def test_an_emptied_study_is_not_taken_for_a_new_one(folder):
    open_study(folder).path.write_bytes(b"")
    assert "damaged" in run("export", folder)


def test_a_newer_study_is_never_overwritten(folder):
    path = open_study(folder).path
    with closing(sqlite3.connect(path)) as db:
        db.execute("PRAGMA user_version = 99")
    content = path.read_bytes()
    assert "newer" in run("analyze", folder) and "newer" in run("restore", folder)
    assert path.read_bytes() == content
