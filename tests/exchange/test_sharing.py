"""Exports with pseudonyms."""

import shutil

import cv2
import numpy as np
import pytest

from fundus_viewer.review import decisions
from harness.samples import DISC, decide, read_csv, retina, run, save

FIRST = "1_OD_20230105.jpg"


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def share(folder, *options):
    return run("export", folder, *options, "--pseudonymise", folder.parent / "private" / "key.csv")


@pytest.mark.parametrize("key", ["shared/key.csv", "shared/keys/key.csv", "shared/masks/../key.csv"])
def test_a_key_that_would_lie_with_the_export_is_refused_before_anything_is_written(key, folder, tmp_path):
    options = "--csv", tmp_path / "shared" / "report.csv", "--masks", tmp_path / "masks"
    assert "inside the export" in run("export", folder, *options, "--pseudonymise", tmp_path / key)
    assert [path.name for path in tmp_path.iterdir() if path.name != "home"] == ["photos"]


@pytest.mark.parametrize(
    ("option", "name"),
    [
        ("--csv", "old.csv"),
        ("--masks", "masks"),
        ("--reports", "deep/down"),
        ("--coco", "o.json"),
        ("--audit", "a.csv"),
        ("--summary", "s.pdf"),
    ],
)
def test_a_folder_that_holds_named_files_is_refused_before_anything_is_written(option, name, folder, tmp_path):
    out = tmp_path / "shared"
    decide(folder, "Ann", decisions.toggle_flag)
    assert run("export", folder, option, out / name) == 0
    before = files_in(out)
    assert "may name patients" in share(folder, "--csv", out / "report.csv", "--masks", out / "masks")
    assert files_in(out) == before and not (tmp_path / "private").exists()


@pytest.mark.parametrize("leave", [lambda out: (out / "Jane Smith").mkdir(), lambda out: (out / "._Jane.jpg").touch()])
def test_a_name_that_has_outlasted_its_files_is_refused_too(leave, folder, tmp_path):
    (tmp_path / "shared").mkdir()
    leave(tmp_path / "shared")
    assert "Jane" in share(folder, "--csv", tmp_path / "shared" / "report.csv")


def test_earlier_exports_with_pseudonyms_may_stay(folder, tmp_path):
    out = tmp_path / "shared"
    names = {"csv": "a.csv", "audit": "b.csv", "dictionary": "c.csv", "coco": "d.json", "summary": "e.pdf"}
    names |= {"masks": "masks", "overlays": "overlays", "reports": "reports"}
    assert share(folder, *(part for option, name in names.items() for part in (f"--{option}", out / name))) == 0
    (out / "README.txt").write_text("For the reading centre")
    assert share(folder, "--csv", out / "later.csv", "--masks", out / "masks") == 0


@pytest.mark.parametrize("ink", [(255, 255, 255), (0, 0, 0), (255, 255, 0), (0, 255, 0), (255, 0, 0), (160, 160, 160)])
def test_a_picture_with_text_near_the_disc_is_left_out_and_named(ink, tmp_path, capsys):
    photos, out = tmp_path / "photos", tmp_path / "shared"
    place = np.add(DISC, (-50, 70)).tolist()
    save(photos / "clean.jpg", retina())
    save(
        photos / "named.jpg",
        cv2.putText(retina(), "DOE Jane", place, cv2.FONT_HERSHEY_SIMPLEX, 0.5, ink, 1, cv2.LINE_AA),
    )
    assert run("analyze", photos) == share(photos, "--overlays", out / "overlays", "--reports", out / "reports") == 0
    assert capsys.readouterr().err.count("named.jpg: its picture is left out") == 1
    [clean] = (row for row in read_csv(tmp_path / "private" / "key.csv") if row["file"] == "clean.jpg")
    assert [path.name for path in (out / "overlays").iterdir()] == [f"{clean['file_pseudonym']}.overlay.jpg"]


def test_a_visits_id_stays_when_an_earlier_visit_is_added(folder, tmp_path):
    def visits():
        assert run("patients", folder, "--pattern", "{patient}_{eye}_{visit}", "--grader", "Lead") == 0
        assert share(folder, "--csv", tmp_path / "shared" / "report.csv") == 0
        files = {row["entry_pseudonym"]: row["file"] for row in read_csv(tmp_path / "private" / "key.csv")}
        rows = read_csv(tmp_path / "shared" / "report.csv")
        return {files[row["entry"]]: (row["visit"], row["visit_id"]) for row in rows}

    before = visits()
    shutil.copy(folder / FIRST, folder / "1_OD_20200101.jpg")
    after = visits()
    assert after[FIRST] == after["1_OS_20230105.jpg"] == ("2", before[FIRST][1]) and before[FIRST][0] == "1"
    assert len({visit_id for _, visit_id in after.values()}) == 4
