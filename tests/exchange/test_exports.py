import json
import resource
import shutil
import subprocess

import highdicom
import numpy as np
import pandas as pd
import pydicom
import pytest
from PIL import Image

from fundus_viewer.review import decisions
from fundus_viewer.study.revisions import FINDINGS
from harness.samples import Windowless, another_eye, decide, grade, read_csv, report, retina, run, save, save_dicom

FIRST = "1_OD_20230105.jpg"


def tool(*command):
    if not shutil.which(command[0]):
        pytest.skip(f"{command[0]} is not installed")
    result = subprocess.run(command, capture_output=True, text=True, errors="replace")
    return result.stdout + result.stderr


def test_every_file_gets_a_row_and_its_own_mask(tmp_path, capsys):
    folder = tmp_path / "photos"
    names = ["a.jpg", "a.png", "sub/a.jpg", "=1+1.jpg", "안저 é.JPG"]
    for seed, name in enumerate(names):
        save(folder / name, another_eye(seed))
    save(folder / "both.jpg", np.hstack([another_eye(1), another_eye(2)]))
    (folder / "empty.jpg").touch()
    for _ in range(2):
        assert run("analyze", folder, "--csv", tmp_path / "r.csv", "--masks", folder / "masks") == 0
    assert "1 failed" in capsys.readouterr().out
    table = pd.read_csv(tmp_path / "r.csv")
    assert sorted(table.file) == sorted([*names[:3], "./=1+1.jpg", names[4], "both.jpg", "both.jpg", "empty.jpg"])
    assert table.entry.is_unique and table.vcdr.dtype == float
    failed = table[table.status == "failed"].iloc[0]
    assert failed.reason == "the file is empty" and failed[["vcdr", "doubt", "tilted", "mask"]].isna().all()
    assert table[table.file == "both.jpg"].asymmetry.notna().all()
    for _, row in table.dropna(subset="mask").iterrows():
        mask = np.asarray(Image.open(folder / "masks" / row["mask"]))
        assert set(np.unique(mask)) == {0, 128, 255} and mask.shape[::-1] == Image.open(folder / row.file).size
        assert (mask == 255).any(1).sum() / mask.any(1).sum() == pytest.approx(row.vcdr, abs=0.015)


def test_text_stays_text_in_a_spreadsheet(folder, tmp_path):
    with Windowless(folder, "@Ann") as session:
        session.decide(decisions.write_note, '=HYPERLINK("x"), -1')
    row = report(folder, "--audit", tmp_path / "audit.csv")[FIRST]
    for cells in (row, read_csv(tmp_path / "audit.csv")[0]):
        assert (cells["grader"], cells["note"]) == ("'@Ann", "'" + '=HYPERLINK("x"), -1')


def test_a_failed_export_leaves_the_earlier_report_whole(folder, tmp_path):
    assert run("export", folder, "--csv", tmp_path / "report.csv") == 0
    before, limits = (tmp_path / "report.csv").read_bytes(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (500, limits[1]))
    try:
        message = run("export", folder, "--csv", tmp_path / "report.csv")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert "Cannot write" in message and (tmp_path / "report.csv").read_bytes() == before
    assert "a photo" in run("export", folder, "--csv", folder / FIRST)


def test_the_dictionary_and_coco_match_the_report(folder, tmp_path):
    row = report(folder, "--dictionary", tmp_path / "d.csv", "--coco", tmp_path / "c.json")[FIRST]
    assert [column["column"] for column in read_csv(tmp_path / "d.csv")] == list(row)
    disc, cup = json.loads((tmp_path / "c.json").read_text())["annotations"][:2]
    assert cup["bbox"][3] / disc["bbox"][3] == pytest.approx(float(row["vcdr"]), abs=0.001)


def test_a_patient_gets_one_page(folder, tmp_path):
    assert run("patients", folder, "--pattern", "{patient}_{eye}_{visit}", "--grader", "Ann") == 0
    grade(folder, "<b>김 Zoë</b>", 0.7)
    assert run("export", folder, "--reports", tmp_path / "pdf", "--summary", tmp_path / "summary.pdf") == 0
    text = tool("pdftotext", tmp_path / "pdf" / "1.pdf", "-")
    assert text.count("\f") == 1
    assert all(words in text for words in ("vCDR 0.70", "Zoë</b>", "2024-01-05", "vCDR over time", "research use only"))
    assert "Median vCDR" in tool("pdftotext", tmp_path / "summary.pdf", "-")


def test_a_shared_export_names_nobody(folder, tmp_path):
    (tmp_path / "list.csv").write_text(f"file,patient,visit\n{FIRST},Smith77,2023-01-05\n")
    assert run("patients", folder, "--csv", tmp_path / "list.csv", "--grader", "Ann") == 0
    with Windowless(folder) as session:
        session.decide(decisions.write_note, "Mrs Smith77")
    out = tmp_path / "out"
    names = {
        "csv": "r.csv",
        "gradings": "g.csv",
        "audit": "a.csv",
        "coco": "c.json",
        "masks": "m",
        "overlays": "o",
        "reports": "p",
    }
    options = [part for option, name in names.items() for part in (f"--{option}", out / name)]
    assert "inside the export" in run("export", folder, *options, "--pseudonymise", out / "m" / "key.csv")
    reports = []
    for _ in range(2):
        assert run("export", folder, *options, "--pseudonymise", tmp_path / "key.csv") == 0
        reports.append(read_csv(out / "r.csv"))
    assert reports[0] == reports[1]
    for path in out.rglob("*.*"):
        text = tool("pdftotext", path, "-") if path.suffix == ".pdf" else path.read_text("latin-1")
        assert not any(secret in f"{path.name} {text}" for secret in ("Smith77", "20230105", "2023-01-05")), path
    key = next(row for row in read_csv(tmp_path / "key.csv") if row["file"] == FIRST)
    assert (
        next(row for row in reports[0] if row["file"] == key["file_pseudonym"])["patient"] == key["patient_pseudonym"]
    )
    assert np.asarray(Image.open(next((out / "o").iterdir())))[:20, :20].max() < 5


@pytest.fixture
def dicom_export(tmp_path):
    (folder := tmp_path / "photos").mkdir()
    save_dicom(folder / "a.dcm", retina())
    assert run("analyze", folder) == 0
    return folder, tmp_path / "out"


@pytest.mark.parametrize("graded", [False, True])
def test_dicom_objects_refer_to_their_source_and_pass_a_validator(graded, dicom_export):
    folder, out = dicom_export
    if graded:
        grade(folder, "Zoë", 0.6)
    row = report(folder, "--dicom", out, "--masks", out)["a.dcm"]
    source, segmentation = pydicom.dcmread(folder / "a.dcm"), highdicom.seg.segread(out / "a.dcm.seg.dcm")
    planes = segmentation.get_pixels_by_source_instance([source.SOPInstanceUID], ignore_spatial_locations=True)[0]
    assert np.array_equal(planes[..., 1] > 0, np.asarray(Image.open(out / row["mask"])) == 255)
    measured = highdicom.sr.srread(out / "a.dcm.sr.dcm")
    assert measured.content.get_planar_roi_measurement_groups()[0].get_measurements()[0].value == float(row["vcdr"])
    assert measured.PatientName == segmentation.PatientName == "Sécret^Name"
    for name, kind in (("a.dcm.seg.dcm", "Segmentation"), ("a.dcm.sr.dcm", "ComprehensiveSR")):
        verdict = tool("dciodvfy", out / name).splitlines()
        assert kind in verdict and [line for line in verdict if line.startswith("Error")] == []


def test_a_dicom_name_reaches_no_study_or_report(dicom_export, capsys):
    folder, out = dicom_export
    row = report(folder, "--audit", out / "a.csv", "--coco", out / "c.json")["a.dcm"]
    assert (row["patient"], row["eye_source"], row["visit"], row["disc_size_source"]) == (
        "007",
        "DICOM",
        "2024-03-31",
        "scale",
    )
    assert float(row["disc_height_mm"]) == pytest.approx(0.015 * float(row["disc_height_px"]), abs=0.002)
    assert [
        path.name for path in folder.parent.rglob("*.*") if path.is_file() and b"cret^Name" in path.read_bytes()
    ] == ["a.dcm"]
    assert "cret^Name" not in "".join(capsys.readouterr())


def test_a_patients_pdf_has_every_finding_and_the_whole_of_a_long_note(folder, tmp_path):
    note = "The inferior rim has thinned since the last visit, and the field should be repeated"
    decide(folder, "Ann", decisions.remark, "marked", findings=tuple(FINDINGS), note=note)
    assert run("export", folder, "--reports", tmp_path / "reports") == 0
    text = " ".join(tool("pdftotext", "-raw", tmp_path / "reports" / f"{FIRST}.pdf", "-").split())
    assert all(words in text for words in (note, *FINDINGS.values()))
