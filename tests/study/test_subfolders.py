"""A photo belongs to the nearest study above it, whichever folder was opened."""

import shutil

import pytest

from fundus_viewer.review import decisions
from fundus_viewer.study.opening import open_study
from fundus_viewer.study.store import Study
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
    assert run("analyze", folder) == 0
    grade(folder / "sub", "Ann", 0.5)
    away = (folder / "sub").rename(tmp_path / "away")
    assert run("analyze", away) == 0
    grade(away, "Bo", 0.6)
    away.rename(folder / "sub")
    assert report(folder / "sub")["a.jpg"]["grader"] == "Ann; Bo"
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
    assert "differ in: vcdr_flag, masked" in capsys.readouterr().out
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
