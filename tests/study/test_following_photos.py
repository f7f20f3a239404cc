import os
import shutil
import tempfile
from pathlib import Path

import numpy as np
import pytest
from PIL import ExifTags, Image, ImageOps

from fundus_viewer.review import decisions
from fundus_viewer.study.opening import open_study
from fundus_viewer.study.rows import load_rows
from fundus_viewer.vision.pipeline.analyzer import Analyzer
from harness.samples import (
    Windowless,
    adjudicate,
    another_eye,
    as_plain_user,
    grade,
    read_csv,
    read_rows,
    report,
    run,
    save,
)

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


def saved_again(path, how):
    """Gives the file's path afterwards."""
    with Image.open(path) as opened:
        image = opened.copy()
    if how == "tag":
        exif = Image.Exif()
        exif[ExifTags.Base.Orientation] = 6
        jpeg, tags = path.read_bytes(), exif.tobytes()
        path.write_bytes(jpeg[:2] + b"\xff\xe1" + (len(tags) + 2).to_bytes(2) + tags + jpeg[2:])
    elif how == "png":
        path.unlink()
        image.save(path := path.with_suffix(".png"))
    else:
        changed = {"jpeg": image, "smaller": image.resize((600, 600)), "mirrored": ImageOps.mirror(image)}[how]
        changed.save(path, quality=75)
    return path


# What becomes of a mask's pixels.
WAYS = {
    "jpeg": np.asarray,
    "png": np.asarray,
    "tag": lambda mask: np.rot90(mask, -1),
    "mirrored": np.fliplr,
    "smaller": lambda mask: np.asarray(Image.fromarray(mask).resize((600, 600), Image.Resampling.NEAREST)),
}


def mask_of(folder, name):
    masks = Path(tempfile.mkdtemp(dir=folder.parent))
    return np.asarray(Image.open(masks / report(folder, "--masks", masks)[name]["mask"]))


def assert_alike(mask, wanted):
    assert np.count_nonzero(mask != wanted) < 0.03 * np.count_nonzero(wanted)


@pytest.mark.parametrize("how", WAYS)
def test_a_photo_that_is_saved_again_or_turned_keeps_its_gradings_and_their_adjudication(how, folder):
    grade(folder, "Ann", 0.3)
    grade(folder, "Bo", 0.7)
    adjudicate(folder, decisions.pick_rival, 1)
    before, mask = report(folder)[FIRST], mask_of(folder, FIRST)
    name = saved_again(folder / FIRST, how).name
    assert run("analyze", folder) == 0
    with Windowless(folder, "Ann") as session:
        session.decide(decisions.toggle_flag)
    rows = read_rows(folder)
    assert [(row["entry"], row["rule"], row["missing"]) for row in rows if row["file"] == name] == [
        (before["entry"], "adjudicated", "0")
    ]
    assert len(rows) == 4
    assert_alike(mask_of(folder, name), WAYS[how](mask))


@pytest.mark.parametrize("graded_first", [False, True])
@pytest.mark.parametrize("how", ["jpeg", "png", "mirrored"])
def test_a_copy_whose_photo_was_saved_again_merges_onto_the_same_eye(how, graded_first, folder, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "copy")
    if graded_first:
        grade(copy, "Bo", 0.7)
    else:
        shutil.rmtree(copy / "fundus-study")
    name = saved_again(copy / FIRST, how).name
    assert run("analyze", copy) == 0
    grade(copy, "Bo", 0.6)
    assert run("merge", folder, copy) == 0
    assert [(row["status"], row["missing"]) for row in read_rows(folder)] == [("corrected", "0")] + [
        ("automatic", "0")
    ] * 3
    assert_alike(WAYS[how](mask_of(folder, FIRST)), mask_of(copy, name))


def test_another_shot_of_the_eye_under_the_same_name_inherits_nothing_and_says_so(folder):
    grade(folder, "Ann", 0.7)
    save(folder / FIRST, np.roll(np.asarray(Image.open(folder / FIRST)), 8, axis=1))
    assert run("analyze", folder) == 0
    gone, new = (row for row in read_rows(folder) if row["file"] == FIRST)
    assert (gone["status"], gone["missing"], new["status"]) == ("corrected", "1", "automatic")
    assert "graded under this name is gone" in new["warning"]


def test_a_deleted_photo_stands_for_no_visit_and_keeps_no_folder_unfinished(folder):
    shutil.copy(folder / "2_OD_20230301.jpg", folder / "1_OD_20230105_again.jpg")
    (folder / "broken.jpg").write_bytes(b"no picture")
    assert run("analyze", folder) == 0
    assert run("patients", folder, "--pattern", "{patient}_{eye}_{visit}*", "--grader", "Ann") == 0
    grade(folder, "Ann", 0.9)
    assert report(folder)[SECOND]["asymmetry_flag"] == "1"
    for name in (FIRST, "2_OD_20230301.jpg"):
        (folder / name).unlink()
    rows = report(folder)
    assert [rows[name]["stands_for_visit"] for name in (FIRST, "1_OD_20230105_again.jpg")] == ["0", "1"]
    assert (rows[SECOND]["asymmetry_flag"], rows[FIRST]["asymmetry"]) == ("0", "")
    with Windowless(folder) as session:
        for _ in range(3):
            session.go_to(session.listing.next_unreviewed(session.current))
            session.decide(decisions.accept)
        assert (session.listing.awaiting, session.listing.next_unreviewed(None)) == (0, None)


def test_a_renamed_photo_leaves_the_visit_that_its_old_name_gave_it(folder):
    assert run("patients", folder, "--pattern", "{patient}_{eye}_{visit}", "--grader", "Ann") == 0
    grade(folder, "Ann", 0.9)
    (folder / FIRST).rename(folder / "7_OD_20220202.jpg")
    (folder / "2_OD_20230301.jpg").rename(folder / "a name that says nothing.jpg")
    rows = report(folder)
    assert [rows["7_OD_20220202.jpg"][name] for name in ("patient", "visit", "vcdr")] == ["7", "2022-02-02", "0.900"]
    assert (rows[SECOND]["asymmetry"], rows["a name that says nothing.jpg"]["patient"]) == ("", "2")


def test_a_photo_that_failed_by_an_error_of_ours_is_tried_again(folder, monkeypatch):
    def broken(analyzer, photos):
        raise IndexError("a fault in the program")

    save(folder / "new.jpg", another_eye(5))
    with monkeypatch.context() as patch:
        patch.setattr(Analyzer, "analyse", broken)
        assert run("analyze", folder) == 0
    assert "broke down" in report(folder)["new.jpg"]["reason"]
    assert run("analyze", folder) == 0
    assert report(folder)["new.jpg"]["status"] == "automatic"


@pytest.mark.parametrize("how", ["tag", "mirrored"])
def test_so_does_a_large_photo_of_an_odd_size_whose_field_meets_its_edges(how, tmp_path):
    whole = Image.fromarray(another_eye(0)).resize((2576, 2576))
    path = save(tmp_path / "p" / "a.jpg", np.asarray(whole)[321:2255])
    assert run("analyze", path.parent) == 0
    grade(path.parent, "Ann", 0.7)
    saved_again(path, how)
    assert [(row["grader"], row["missing"]) for row in read_rows(path.parent)] == [("Ann", "0")]
