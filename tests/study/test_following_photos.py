import os
import shutil

from fundus_viewer.study.opening import open_study
from fundus_viewer.study.rows import load_rows
from harness.samples import another_eye, as_plain_user, grade, read_csv, report, run, save

FIRST, SECOND = "1_OD_20230105.jpg", "1_OS_20230105.jpg"


def test_gradings_follow_renames_swaps_and_new_metadata(folder, capsys):
    grade(folder, "Ann", 0.7)
    entry = report(folder)[FIRST]["entry"]
    jpeg = (folder / FIRST).read_bytes()
    (folder / SECOND).replace(folder / FIRST)
    (folder / SECOND).write_bytes(jpeg[:2] + b"\xff\xfe\x00\x04hi" + jpeg[2:])
    assert (report(folder)[SECOND]["entry"], report(folder)[FIRST]["status"]) == (entry, "automatic")
    (folder / "sub").mkdir()
    (folder / SECOND).rename(folder / "sub" / "새.JPEG")
    moved = shutil.copytree(folder, folder.parent / "moved", copy_function=shutil.copyfile)
    assert run("analyze", moved) == 0
    assert "Analysed 0 photos" in capsys.readouterr().out
    rows = report(moved)
    assert (len(rows), rows["sub/새.JPEG"]["entry"], rows["sub/새.JPEG"]["vcdr"]) == (4, entry, "0.700")


def test_a_replaced_photo_inherits_nothing_and_a_missing_one_keeps_its_row(folder):
    grade(folder, "Ann", 0.7)
    original = (folder / FIRST).read_bytes()
    save(folder / FIRST, another_eye(99))
    assert run("analyze", folder, "--csv", folder.parent / "r.csv") == 0
    rows = [(r["status"], r["missing"]) for r in read_csv(folder.parent / "r.csv") if r["file"] == FIRST]
    assert rows == [("corrected", "1"), ("automatic", "0")]
    (folder / "back.jpg").write_bytes(original)
    assert (report(folder)["back.jpg"]["vcdr"], report(folder)["back.jpg"]["missing"]) == ("0.700", "0")


def test_a_copy_takes_over_when_the_original_goes(folder):
    grade(folder, "Ann", 0.7)
    shutil.copy(folder / FIRST, folder / "9_OD_20230105.jpg")
    assert run("analyze", folder) == 0
    assert run("patients", folder, "--pattern", "{patient}_OD_*", "--grader", "Ann", "--preview") == 0
    assert report(folder)["9_OD_20230105.jpg"]["copy_of"] == report(folder)[FIRST]["entry"]
    (folder / FIRST).unlink()
    assert report(folder)["9_OD_20230105.jpg"]["status"] == "corrected"


def test_copies_under_different_patients_are_pointed_out(folder):
    shutil.copy(folder / FIRST, folder / "9_OD_20230105.jpg")
    assert (
        run("analyze", folder)
        == run("patients", folder, "--pattern", "{patient}_{eye}_{visit}", "--grader", "Ann")
        == 0
    )
    assert "another patient" in report(folder)[FIRST]["warning"]


def test_a_subfolder_uses_the_study_above(folder):
    save(folder / "sub" / "a.jpg", another_eye(5))
    assert run("analyze", folder / "sub") == 0
    grade(folder / "sub", "Ann", 0.7)
    assert list(report(folder / "sub")) == ["a.jpg"]
    assert report(folder)["sub/a.jpg"]["vcdr"] == "0.700"
    assert not (folder / "sub" / "fundus-study").exists()


def test_a_folder_takes_in_the_studies_below(folder, tmp_path):
    grade(folder, "Ann", 0.7)
    for name in "ab":
        shutil.copytree(folder, tmp_path / "all" / name)
    grade(tmp_path / "all" / "b", "Ann", 0.3, position=1)
    rows = report(tmp_path / "all")
    assert [rows[f"{name}/{FIRST}"]["vcdr"] for name in "ab"] == ["0.700", "0.700"]
    assert [rows[f"{name}/{SECOND}"]["status"] for name in "ab"] == ["automatic", "corrected"]
    assert open_study(tmp_path / "all" / "a").root == tmp_path / "all"


def test_a_study_file_elsewhere_leaves_the_folder_alone(tmp_path):
    save(tmp_path / "p" / "a.jpg", another_eye(0))
    assert run("analyze", tmp_path / "p", "--study", tmp_path / "s.sqlite") == 0
    assert report(tmp_path / "p", "--study", tmp_path / "s.sqlite")["a.jpg"]["status"] == "automatic"
    assert os.listdir(tmp_path / "p") == ["a.jpg"]


def test_a_read_only_folder_works_and_a_transient_error_is_tried_again(folder, home):
    grade(folder, "Ann", 0.7)
    save(folder / "new.jpg", another_eye(5)).chmod(0)
    for path in (folder, folder / "fundus-study"):
        path.chmod(0o555)
    result = as_plain_user("analyze", folder, "--csv", folder.parent / "r.csv")
    assert "new.jpg: the file cannot be read: Permission denied" in result.stderr
    assert read_csv(folder.parent / "r.csv")[0]["vcdr"] == "0.700"
    assert list(home.glob("studies/*/study.sqlite"))
    for path in (folder, folder / "fundus-study", folder / "new.jpg"):
        path.chmod(0o755)
    assert run("analyze", folder) == 0
    assert [row.status for row in load_rows(open_study(folder))] == ["corrected", *["automatic"] * 4]
