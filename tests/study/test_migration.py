"""Studies that release 0.3.0 wrote. The two archives hold its own files, and must never be made anew."""

import json
import os
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from fundus_viewer.photos.reading import read_photo
from fundus_viewer.study.backups import back_up_and_migrate
from fundus_viewer.study.opening import open_study
from fundus_viewer.study.revisions import FINDINGS, Grading
from fundus_viewer.study.rows import load_rows
from fundus_viewer.study.storage import migration
from fundus_viewer.training import queue
from fundus_viewer.vision.catalogue import find_model
from fundus_viewer.vision.model_file import Role, read_description
from harness.kills import OLD_STUDY
from harness.samples import another_eye, as_plain_user, grade, read_csv, report, run, save

HERE = Path(__file__).parent
RELEASE = "c1f5e4a"
STUDY = Path("fundus-study", "study.sqlite")


@pytest.fixture
def old(tmp_path):
    """What make_format_1.py made, less the retrained model's nine megabytes. Its outbox is not in use yet."""
    shutil.unpack_archive(OLD_STUDY, tmp_path / "old")
    return tmp_path / "old"


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    """Runs Python on the release's own code, where the repository's history is at hand."""
    folder = tmp_path_factory.mktemp("release")
    command = ["git", "archive", "--output", folder / "code.zip", RELEASE]
    if not shutil.which("git") or subprocess.run(command, cwd=HERE.parents[1], capture_output=True).returncode:
        pytest.skip(f"commit {RELEASE} is not at hand")
    shutil.unpack_archive(folder / "code.zip", folder)

    def python(*arguments, **options):
        environment = os.environ | {"PYTHONPATH": str(folder)}
        return subprocess.Popen([sys.executable, "-P", *arguments], env=environment, text=True, **options)

    return python


def format_of(path):
    with closing(sqlite3.connect(path)) as db:
        return db.execute("PRAGMA user_version").fetchone()[0]


def restore_file_dates(photos):
    """As they were before they went through the archive, so that the study has nothing to note."""
    with closing(sqlite3.connect(photos / STUDY)) as db, db:
        db.execute("UPDATE properties SET value = ? WHERE name = 'root'", [json.dumps(str(photos))])
        for path, modified in db.execute("SELECT path, mtime_ns FROM entries"):
            os.utime(photos / path, ns=(modified, modified))


def assert_exported(path, expected):
    """Later releases may add columns. The release also took an imported mask's findings for absent."""
    wanted = read_csv(expected)
    for row in wanted:
        if row.get("started_from") == "nothing" and "haemorrhage" in row:
            row.update(dict.fromkeys(FINDINGS, ""))
    for row, wanted_row in zip(read_csv(path), wanted, strict=True):
        assert {name: row[name] for name in wanted_row} == wanted_row


def assert_report(old, name="report.csv", folder=None):
    assert run("export", folder or old / "photos", "--csv", old / "now.csv") == 0
    assert_exported(old / "now.csv", old / "expected" / name)


def assert_every_export_is_as_before(old):
    photos, out = old / "photos", old / "now"
    options = "--gradings", out / "gradings.csv", "--audit", out / "audit.csv", "--coco", out / "outlines.json"
    assert run("export", photos, "--csv", out / "report.csv", *options) == 0
    assert run("export", photos, "--csv", old / "sent" / "shared.csv", "--pseudonymise", out / "key.csv") == 0
    shutil.copy(old / "sent" / "shared.csv", out)
    assert run("agreement", photos, "--csv", out / "agreement.csv") == 0
    for name in ("report", "gradings", "audit", "shared", "key", "agreement"):
        assert_exported(out / f"{name}.csv", old / "expected" / f"{name}.csv")
    now, before = (json.loads((folder / "outlines.json").read_text()) for folder in (out, old / "expected"))
    assert now["annotations"] == before["annotations"]


def test_a_reading_centres_study_gives_the_same_exports(old):
    path = old / "photos" / STUDY
    with closing(sqlite3.connect(path)) as db:
        held_out, model = dict(db.execute("SELECT * FROM held_out")), read_csv(old / "expected" / "report.csv")[-1]
    assert_every_export_is_as_before(old)
    study, rows = open_study(old / "photos"), report(old / "photos")
    assert (format_of(path), study.held_out(), study.settings().model) == (2, held_out, model["model"])
    assert (rows["left.dcm"]["rule"], rows["20_OS_20230105.jpg"]["rule"]) == ("adjudicated", "mean")
    assert len(held_out) == 16 and model["model"].startswith("adapted-")


def test_a_study_that_the_release_makes_now_keeps_its_retrained_model(release, tmp_path):
    assert release(HERE / "make_format_1.py", tmp_path / "old").wait() == 0
    assert_every_export_is_as_before(tmp_path / "old")
    photos = tmp_path / "old" / "photos"
    save(photos / "new.jpg", another_eye(70))
    assert run("analyze", photos) == 0
    row = report(photos)["new.jpg"]
    assert (row["status"], row["model"]) == ("automatic", open_study(photos).settings().model)
    assert row["model"].startswith("adapted-")


def test_a_study_that_is_set_to_the_releases_sevastopolsky_keeps_those_weights(release, tmp_path):
    photos, old_report = tmp_path / "photos", tmp_path / "old.csv"
    save(photos / "first.jpg", another_eye(2))
    assert release("-m", "fundus_viewer", "models", photos, "--use", "sevastopolsky").wait() == 0
    assert release("-m", "fundus_viewer", "analyze", photos, "--csv", old_report).wait() == 0
    [old_row] = read_csv(old_report)
    save(photos / "second.png", read_photo(photos / "first.jpg").pixels)
    assert run("analyze", photos) == 0
    new_row = report(photos)["second.png"]
    assert new_row["model"] == old_row["model"] != read_description(find_model("sevastopolsky")).id
    assert float(new_row["vcdr"]) == pytest.approx(float(old_row["vcdr"]), abs=0.005)


def test_the_labels_that_a_model_has_learned_are_still_known_as_such(old):
    [backup] = (old / "photos" / "fundus-study" / "study.backups").iterdir()  # as it was when it was retrained
    shutil.copyfile(backup, old / "photos" / STUDY)
    learned = json.loads((old / "expected" / "model.json").read_text())["training"]["labels"]
    assert (
        queue.labels_digest(queue.queued(load_rows(open_study(old / "photos"))), Role.OUTLINER) == learned["outliner"]
    )


def test_the_backup_before_the_migration_is_the_old_file_and_is_never_rotated_out(old):
    photos = old / "photos"
    count = open_study(photos).revision_count()
    for step in range(7):
        grade(photos, "Ann", 0.3 + step / 50)
        assert run("merge", photos, old / "copy.sqlite") == 0
    backups = open_study(photos).backups
    kept = backups / f"{count:09}-before-migration.sqlite"
    assert format_of(kept) == 1
    assert len([later for later in backups.iterdir() if later > kept]) == 5  # the release's own stay, by their day


KILLED_AT_A_STATEMENT = """if True:
    import os, pathlib, signal, sqlite3, sys
    from fundus_viewer.study.opening import open_study

    def connect(*arguments, connect=sqlite3.connect, **options):
        db = connect(*arguments, **options)
        db.execute("PRAGMA cache_size = 1")  # so that half of the work has reached the file
        db.set_trace_callback(lambda sql: sql.startswith(sys.argv[2]) and os.kill(os.getpid(), signal.SIGKILL))
        return db

    sqlite3.connect = connect
    open_study(pathlib.Path(sys.argv[1]))"""


@pytest.mark.parametrize(
    ("statement", "format_left"),
    [
        ("ALTER TABLE", 1),
        ("INSERT OR IGNORE INTO revisions", 1),
        ("DROP TABLE old_held", 1),
        ("COMMIT", 1),
        ("VACUUM", 2),
    ],
)
def test_a_kill_leaves_the_migration_undone_or_done(statement, format_left, old):
    killed = subprocess.run([sys.executable, "-c", KILLED_AT_A_STATEMENT, old / "photos", statement])
    assert (killed.returncode, format_of(old / "photos" / STUDY)) == (-signal.SIGKILL, format_left)
    assert_report(old)


@pytest.mark.parametrize("by_name", [False, True])
def test_a_read_only_study_is_read_and_left_as_it_is(by_name, old):
    photos = old / "photos"
    restore_file_dates(photos)
    before = (photos / STUDY).read_bytes()
    for path, mode in ((photos / STUDY, 0o444), (photos / STUDY.parent, 0o555), (photos, 0o555)):
        path.chmod(mode)
    as_plain_user("export", photos, "--csv", old / "now.csv", *(["--study", photos / STUDY] if by_name else []))
    assert_exported(old / "now.csv", old / "expected" / "report.csv")
    assert (photos / STUDY).read_bytes() == before


def test_an_undelivered_outbox_arrives(old, home):
    shutil.copytree(old / "home", home)
    letters = list(home.glob("outbox/*/*"))
    for letter in letters:
        _, *revisions = letter.read_text().splitlines()
        letter.write_text("\n".join([json.dumps(str(old / "photos" / STUDY)), *revisions]))
    assert_report(old, "delivered.csv")
    assert len(letters) == 2 and not any(letter.exists() for letter in letters)


def test_an_old_window_that_is_still_open_neither_spoils_the_study_nor_loses_its_edit(release, old):
    script = """if True:
        import pathlib, sys
        from tests.samples import Desk
        with Desk(pathlib.Path(sys.argv[1]), "Late") as session:
            print(flush=True)
            input()
            session.write_note("from the old window")"""
    window = release("-c", script, old / "photos", stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    window.stdout.readline()
    study = open_study(old / "photos")
    count = study.revision_count()
    window.communicate("\n")
    assert (window.returncode, study.revision_count()) == (0, count)
    assert next(iter(report(old / "photos").values()))["note"] == "from the old window"


@pytest.mark.parametrize("migrated_first", [False, True])
def test_an_old_backup_is_restored_with_the_newer_work(migrated_first, old):
    path = old / "photos" / STUDY
    [backup] = (path.parent / "study.backups").iterdir()
    if migrated_first:
        open_study(old / "photos")
    path.write_bytes(bytes(16384) + path.read_bytes()[16384:])
    assert run("restore", old / "photos", "--backup", backup) == 0
    assert_report(old)
    assert format_of(backup) == 1


def test_an_old_copy_is_merged_and_left_as_it_is(old):
    before = (old / "copy.sqlite").read_bytes()
    for _ in range(2):
        assert run("merge", old / "photos", old / "copy.sqlite") == 0
        assert_report(old, "merged.csv")
    assert (old / "copy.sqlite").read_bytes() == before


def test_an_old_study_in_a_subfolder_stays_its_own(old, tmp_path):
    shutil.copytree(old / "photos", tmp_path / "all" / "site")
    assert run("export", tmp_path / "all") == 0
    assert_report(old, folder=tmp_path / "all" / "site")
    assert not (tmp_path / "all" / STUDY).exists()


def test_studies_that_the_release_took_over_stay_joined_wherever_they_move(release, old, tmp_path):
    shutil.copytree(old / "photos", tmp_path / "all" / "site")
    assert release("-m", "fundus_viewer", "export", tmp_path / "all").wait() == 0
    moved = (tmp_path / "all").rename(tmp_path / "moved")
    assert open_study(moved / "site").root == moved
    assert_report(old, folder=moved / "site")
    assert format_of(moved / "site" / STUDY) == 1


def test_a_final_grading_that_was_nudged_in_the_release_counts_again(release, old):
    script = """if True:
        import pathlib, sys
        from tests.samples import Desk, with_cup_scaled
        with Desk(pathlib.Path(sys.argv[1]), "Ann") as session:
            for file, withdraws in (("20_OD_20230105.jpg", False), ("unreviewed.jpg", True)):
                session.go_to(next(row.id for row in session.listing.rows.values() if row.file == file))
                for _ in range(2):
                    session.redraw(with_cup_scaled(session.work.outlines, 1.02), "dragged the cup")
                if withdraws:
                    session.accept()
                    session.undo()"""
    assert release("-c", script, old / "photos").wait() == 0
    rows = report(old / "photos")
    assert (rows["20_OD_20230105.jpg"]["status"], rows["20_OD_20230105.jpg"]["draft_pending"]) == ("disputed", "Ann")
    assert rows["unreviewed.jpg"]["status"] == "draft"


def test_retraining_counts_the_eyes_of_an_old_study_without_changing_it(old, folder, capsys):
    for photo in (old / "photos").glob("*.*"):
        photo.unlink()
    assert run("retrain", folder, "--also", old / "photos") == 3
    printed = capsys.readouterr().out
    assert "a test needs corrected outlines of 4 patients" in printed and printed.count("Left out") == 19
    assert format_of(old / "photos" / STUDY) == 1


def test_a_garbled_analysis_does_not_stop_the_migration(old):
    with closing(sqlite3.connect(old / "photos" / STUDY)) as db, db:
        db.execute(
            "UPDATE analyses SET body = '{' WHERE entry = (SELECT id FROM entries WHERE path = 'unreviewed.jpg')"
        )
    rows = report(old / "photos")
    assert (rows["unreviewed.jpg"]["status"], rows["left.dcm"]["vcdr"]) == ("pending", "0.450")


def test_a_study_of_format_1_opens_whole(tmp_path):
    folder = tmp_path / "photos"
    shutil.unpack_archive(HERE / "format-1.zip", folder)
    rows, study = report(folder), open_study(folder)
    assert {name: (row["status"], row["vcdr"], row["rule"], row["missing"]) for name, row in rows.items()} == {
        "1_OS_20230105.jpg": ("corrected", "0.500", "adjudicated", "0"),
        "2_OD_20230301.jpg": ("draft", "0.000", "single", "0"),
        "3_OS_20230301.jpg": ("ungradable", "", "single", "0"),
        "empty.jpg": ("failed", "", "", "0"),
    }
    first = rows["1_OS_20230105.jpg"]
    assert (first["patient"], first["visit"], first["note"], first["notch"]) == ("1", "2023-01-05", "a note", "1")
    assert study.analysis(first["entry"]).heatmap.values.shape == (10, 10)
    assert all(r.state.marks for r in study.revisions(first["entry"]) if isinstance(r.state, Grading))
    assert study.settings().vcdr_flag == 0.6


def test_of_two_that_open_at_once_only_the_first_backs_up(old, monkeypatch):
    study = open_study(old / "photos")
    monkeypatch.setattr(migration, "is_outdated", lambda path: True)  # as the second saw it a moment ago
    back_up_and_migrate(study)
    [kept] = study.backups.glob("*-before-migration.sqlite")
    assert format_of(kept) == 1


def test_a_study_that_cannot_be_backed_up_is_read_but_not_migrated(old):
    photos = old / "photos"
    restore_file_dates(photos)
    (photos / STUDY.parent / "study.backups").chmod(0o555)
    as_plain_user("export", photos, "--csv", old / "now.csv")
    assert_exported(old / "now.csv", old / "expected" / "report.csv")
    with pytest.raises(subprocess.CalledProcessError) as refusal:
        as_plain_user("settings", photos, "--masked")
    assert "room for a backup" in refusal.value.stderr and format_of(photos / STUDY) == 1


def test_an_old_study_starts_with_its_style_off_and_a_new_one_with_it_on(old, folder):
    assert (open_study(old / "photos").settings().style, open_study(folder).settings().style) == (False, True)
