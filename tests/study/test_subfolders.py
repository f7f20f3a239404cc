"""A photo belongs to the nearest study above it, whichever folder was opened."""

import shutil

import pytest

from fundus_viewer.review import decisions
from fundus_viewer.study.opening import open_study
from fundus_viewer.study.storage.database import transaction
from fundus_viewer.study.store import Study
from fundus_viewer.workflows import join
from harness.samples import (
    Windowless,
    another_eye,
    correct_cups,
    decide,
    grade,
    read_csv,
    read_rows,
    report,
    run,
    save,
    write_scaled_cups,
)

FIRST, SECOND = "1_OD_20230105.jpg", "1_OS_20230105.jpg"


@pytest.fixture
def trials(folder, tmp_path):
    """Two studies, begun apart. Each has a patient 1, of whom a has the right eye and b the left."""
    for name, photo in (("a", FIRST), ("b", SECOND)):
        (trial := tmp_path / "trials" / name).mkdir(parents=True)
        for each in (photo, "2_OD_20230301.jpg"):
            shutil.copy(folder / each, trial)
        assert run("analyze", trial) == 0
        assert run("patients", trial, "--pattern", "{patient}_{eye}_{visit}", "--grader", "Lead") == 0
    assert run("settings", tmp_path / "trials" / "b", "--vcdr-flag", 0.3, "--masked") == 0
    return tmp_path / "trials"


def shared(folder, out):
    assert run("export", folder, "--csv", out / "shared" / "r.csv", "--pseudonymise", out / "key.csv") == 0
    return {(row["entry"], row["file"], row["patient"]) for row in read_csv(out / "shared" / "r.csv")}


def test_a_parent_lists_every_photo_as_its_own_study_does(trials, tmp_path):
    grade(trials / "a", "Ann", 0.5)
    apart = {f"{name}/{file}": row for name in "ab" for file, row in report(trials / name).items()}
    pseudonyms = shared(trials / "a", tmp_path) | shared(trials / "b", tmp_path)
    assert run("analyze", trials) == 0
    together = report(trials)
    assert len({row["entry"] for row in together.values()}) == 4
    for file, row in apart.items():
        assert together[file] == row | {"file": file, "study": file[0], "entry": together[file]["entry"]}
        assert together[file]["entry"].partition(".")[0] == row["entry"]
    assert (together[f"a/{FIRST}"]["asymmetry"], together[f"b/{SECOND}"]["vcdr_flag"]) == ("", "1")
    assert shared(trials, tmp_path) == pseudonyms
    assert not (trials / "fundus-study").exists()


def test_work_done_from_the_parent_travels_with_its_subfolder(trials, tmp_path):
    masks = write_scaled_cups(trials / "a", tmp_path / "masks" / "a", 0.8).parent
    assert run("import", trials, "--masks", masks, "--grader", "Cy") == 0
    grade(trials, "Ann", 0.7, position=2)
    with Windowless(trials, "Bo") as session:
        seen = [(row.grader, row.perspective.viewer.masked) for row in session.listing.rows.values()]
    assert seen == [("Cy", False), ("Cy", False), ("", True), ("", True)]
    for name in "ab":
        (trials / name).rename(tmp_path / name)
    assert (report(tmp_path / "b")[SECOND]["vcdr"], report(tmp_path / "a")[FIRST]["grader"]) == ("0.700", "Cy")


def test_a_parents_own_photos_get_a_study_that_leaves_the_subfolders_alone(trials, capsys):
    save(trials / "loose.jpg", another_eye(9))
    assert run("analyze", trials) == run("settings", trials, "--vcdr-flag", 0.9) == 0
    assert "a/, b/" in capsys.readouterr().err
    assert [entry.path for entry in open_study(trials).entries()] == ["loose.jpg"]
    assert (len(report(trials)), report(trials)[f"b/{SECOND}"]["vcdr_flag"]) == (5, "1")


def test_a_subfolder_that_comes_back_with_a_study_takes_its_earlier_work_along(folder, tmp_path):
    save(folder / "sub" / "a.jpg", another_eye(5))
    assert run("analyze", folder) == run("settings", folder, "--masked") == 0
    grade(folder / "sub", "Ann", 0.5)
    away = (folder / "sub").rename(tmp_path / "away")
    assert run("analyze", away) == 0
    grade(away, "Bo", 0.6)
    away.rename(folder / "sub")
    assert report(folder / "sub")["a.jpg"]["grader"] == "Ann; Bo" and open_study(folder / "sub").settings().masked
    assert [row["grader"] for row in read_rows(folder)] == [""] * 4 + ["Ann; Bo"]


def test_a_copy_of_the_parent_merges_study_by_study(trials, tmp_path):
    copy = shutil.copytree(trials, tmp_path / "copy")
    for position, vcdr in ((1, 0.3), (3, 0.8)):
        grade(copy, "Bo", vcdr, position)
    assert run("merge", trials, copy) == 0
    assert [report(trials / name)["2_OD_20230301.jpg"]["vcdr"] for name in "ab"] == ["0.300", "0.800"]


def test_joining_makes_one_study_that_later_subfolders_belong_to(trials, capsys):
    grade(trials / "a", "Ann", 0.5)
    grade(trials / "b", "Ann", 0.8)
    assert run("join", trials) == 0
    assert "a vCDR is flagged from 0.65; masking is on" in capsys.readouterr().out
    save(trials / "c" / "new.jpg", another_eye(9))
    assert run("analyze", trials / "c") == 0
    rows = report(trials)
    assert (len(rows), rows[f"a/{FIRST}"]["asymmetry"], {row["study"] for row in rows.values()}) == (5, "0.300", {""})
    assert {open_study(trials / name).root for name in "abc"} == {trials}
    assert open_study(trials).settings().masked
    [*_, backup] = sorted((trials / "a" / "fundus-study" / "study.backups").iterdir())
    assert Study(backup, trials / "a").revision_ids() <= open_study(trials).revision_ids() and int(backup.name[:9]) == 4
    assert "No subfolder" in run("join", trials)


def test_joining_keeps_the_style_and_two_copies_of_a_folder_apart(clinic, tmp_path):
    with Windowless(clinic) as session:
        correct_cups(session, 0.75, eyes=5)
    for name in ("monday", "tuesday"):
        shutil.copytree(clinic, tmp_path / "all" / name)
    decide(tmp_path / "all" / "tuesday", "Bo", decisions.toggle_flag)
    assert run("join", tmp_path / "all") == 0
    rows = report(tmp_path / "all")
    assert [(rows[f"{day}/0.jpg"]["status"], rows[f"{day}/0.jpg"]["flagged"]) for day in ("monday", "tuesday")] == [
        ("corrected", "0"),
        ("corrected", "1"),
    ]
    assert rows["tuesday/19.jpg"]["vcdr"] == report(clinic)["19.jpg"]["vcdr"]


def test_a_joined_subfolders_old_file_adds_nothing_when_things_move(folder, tmp_path):
    grade(folder, "Ann", 0.3)
    for name in "ab":
        shutil.copytree(folder, tmp_path / "all" / name)
    grade(tmp_path / "all" / "b", "Ann", 0.35)
    assert run("join", tmp_path / "all") == 0
    grade(tmp_path / "all" / "b", "Ann", 0.7)
    (tmp_path / "all" / "a" / SECOND).rename(tmp_path / "all" / "a" / "renamed.jpg")
    (tmp_path / "all" / "b").rename(tmp_path / "all" / "c")
    assert run("analyze", tmp_path / "all") == 0
    rows = read_rows(shutil.copytree(tmp_path / "all", tmp_path / "moved", copy_function=shutil.copyfile))
    assert (len(rows), [row["vcdr"] for row in rows if row["grader"]]) == (8, ["0.300", "0.700"])


def test_work_on_a_joined_subfolder_that_was_away_arrives(trials, tmp_path):
    assert run("join", trials) == 0
    grade((trials / "a").rename(tmp_path / "away"), "Bo", 0.7)
    (tmp_path / "away").rename(trials / "a")
    assert (len(read_rows(trials)), report(trials)[f"a/{FIRST}"]["vcdr"]) == (4, "0.700")


def test_an_interrupted_join_can_be_run_again(trials, monkeypatch):
    for name in "ab":
        assert run("settings", trials / name, "--mm-per-pixel", 0.01) == 0
    for step in ("take_over_settings", "absorb"):
        with monkeypatch.context() as patch:
            patch.setattr(join, step, lambda *arguments, **options: 1 / 0)
            assert "ZeroDivisionError" in run("join", trials)
    assert run("join", trials) == 0
    settings = open_study(trials / "a").settings()
    assert (settings.mm_per_pixel, settings.masked, len(read_rows(trials))) == (0.01, True, 4)


@pytest.mark.parametrize("spare_is_older_too", [False, True])
def test_a_join_outlasts_an_older_file_of_the_parent(spare_is_older_too, trials, tmp_path):
    parent = open_study(trials)
    older = parent.path.read_bytes()
    assert run("join", trials) == 0
    before = read_rows(trials), shared(trials, tmp_path)
    parent.path.rename(parent.path.with_stem("study-LAPTOP"))
    parent.path.write_bytes(older)
    if spare_is_older_too:
        parent.spare_settings.unlink()
    assert (read_rows(trials), shared(trials, tmp_path)) == before


def test_a_copy_of_a_subfolder_that_began_its_own_study_merges_by_content(trials, tmp_path):
    (tmp_path / "copy").mkdir()
    shutil.copy(trials / "a" / FIRST, tmp_path / "copy")
    assert run("analyze", tmp_path / "copy") == 0
    grade(tmp_path / "copy", "Bo", 0.7)
    assert run("merge", trials, tmp_path / "copy") == 0
    assert report(trials / "a")[FIRST]["vcdr"] == "0.700" and not (trials / "fundus-study").exists()


def test_two_studies_that_began_as_copies_share_no_pseudonym(folder, tmp_path):
    assert run("patients", folder, "--pattern", "{patient}_*", "--grader", "Lead") == 0
    for name in "ab":
        shutil.copytree(folder, tmp_path / "all" / name)
    assert len({patient for _, _, patient in shared(tmp_path / "all", tmp_path)}) == 4


def test_restoring_a_joined_study_keeps_its_latest_settings(trials):
    assert run("join", trials) == run("settings", trials, "--vcdr-flag", 0.8) == 0
    study = open_study(trials)
    for backup in sorted(study.backups.iterdir()):  # as if made before the subfolders' files last changed
        with transaction(backup) as db:
            db.execute("DELETE FROM properties WHERE name LIKE 'took in %'")
    study.path.write_bytes(b"rubbish")
    assert run("restore", trials) == 0
    assert open_study(trials).settings().vcdr_flag == 0.8
