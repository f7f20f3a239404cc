import hashlib

import pydicom
import pytest
from pydicom import uid
from pydicom.pixels import get_decoder

from fundus_viewer.photos.photo import PhotoError
from fundus_viewer.photos.reading import read_photo
from fundus_viewer.study.opening import open_study
from harness.photo_files import DICOMS, PIXELS, lossless_jpeg
from harness.samples import another_eye, report, run, save_dicom


@pytest.mark.parametrize("kind", ["jpeg", "adobe marker", "ybr tagged as rgb", "jpeg 2000"])
def test_the_fingerprint_is_the_releases_whichever_decoders_are_installed(kind, tmp_path, monkeypatch):
    path = DICOMS[kind](tmp_path / "a.dcm")
    dataset = pydicom.dcmread(path)
    dataset.pixel_array_options(decoding_plugin="pillow")
    of_the_release = hashlib.sha256(dataset.pixel_array.tobytes()).hexdigest()[:32]
    decoder = get_decoder(dataset.file_meta.TransferSyntaxUID)
    monkeypatch.setattr(decoder, "_available", {"gdcm": lambda *_: bytes(PIXELS.size), **decoder._available})
    assert not pydicom.dcmread(path).pixel_array.std((0, 1)).any()
    assert read_photo(path).fingerprint == of_the_release


@pytest.mark.parametrize("kind", ["jpeg-ls", "jpeg-ls in planes", "near-lossless jpeg-ls in ybr"])
def test_jpeg_ls_keeps_the_fingerprint_that_pydicom_gave_the_release(kind, tmp_path):
    pytest.importorskip("jpeg_ls")
    path = DICOMS[kind](tmp_path / "a.dcm")
    assert read_photo(path).fingerprint == hashlib.sha256(pydicom.dcmread(path).pixel_array.tobytes()).hexdigest()[:32]


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (
            lambda path: save_dicom(path, PIXELS, SamplesPerPixel=1, SOPClassUID=uid.OphthalmicTomographyImageStorage),
            "header contradicts itself",
        ),
        (
            lambda path: save_dicom(path, PIXELS, uid.JPEGLosslessSV1, frame=lossless_jpeg()[:200000] + b"\xff\xd9"),
            "cut off",
        ),
        (lambda path: save_dicom(path, PIXELS, uid.JPEGLosslessSV1, frame=lossless_jpeg(PIXELS[:100])), "another size"),
        (lambda path: save_dicom(path, PIXELS, uid.MPEG2MPML, frame=b"00"), "compression"),
        (lambda path: save_dicom(path, PIXELS, SOPClassUID=uid.EncapsulatedPDFStorage), "PDF report"),
    ],
)
def test_a_faulty_file_is_refused_with_its_cause(make, cause, tmp_path):
    with pytest.raises(PhotoError, match=cause):
        read_photo(make(tmp_path / "a.dcm"))


def test_an_impossible_scale_gives_no_millimetres_and_no_size_class(tmp_path):
    for name, spacing in (("none", None), ("coarse", [1, 1]), ("fine", [0.0001, 0.0001]), ("right", [0.02, 0.02])):
        save_dicom(tmp_path / f"{name}.dcm", PIXELS, PixelSpacing=spacing)
    assert run("analyze", tmp_path) == 0
    rows = report(tmp_path)
    assert rows["right.dcm"]["disc_size"] == "large" and rows["right.dcm"]["ddls"] != rows["none.dcm"]["ddls"]
    for row in (rows["coarse.dcm"], rows["fine.dcm"]):
        assert (row["disc_height_mm"], row["disc_size_source"], row["ddls"]) == (
            "",
            "assumed",
            rows["none.dcm"]["ddls"],
        )
        assert "the scale is left out" in row["warning"]


@pytest.mark.parametrize(
    ("character_set", "name"),
    [
        (["", "ISO 2022 IR 87"], "Yamada^Tarou=山田^太郎=やまだ^たろう"),
        ("ISO_IR 100", "Sørensen^Åse"),
        ("GB18030", "王^小东"),
    ],
)
def test_a_name_in_another_character_set_survives_export(character_set, name, tmp_path):
    (photos := tmp_path / "photos").mkdir()
    save_dicom(photos / "a.dcm", PIXELS, SpecificCharacterSet=character_set, PatientName=name)
    assert run("analyze", photos) == run("export", photos, "--dicom", tmp_path / "out") == 0
    assert [str(pydicom.dcmread(path).PatientName) for path in (tmp_path / "out").iterdir()] == [name, name]


@pytest.mark.parametrize("as_the_release_left_it", [False, True])
def test_one_id_from_two_issuers_is_two_people_and_the_first_keeps_their_pseudonym(as_the_release_left_it, tmp_path):
    (photos := tmp_path / "photos").mkdir()
    shared = "--pseudonymise", tmp_path / "key.csv"
    save_dicom(photos / "b.dcm", another_eye(0), IssuerOfPatientID="North")
    assert run("analyze", photos) == 0
    [pseudonym] = (row["patient"] for row in report(photos, *shared).values())
    save_dicom(photos / "a.dcm", another_eye(1), IssuerOfPatientID="South", ImageLaterality="R")
    save_dicom(photos / "c.dcm", another_eye(2), StudyDate="20250101")
    assert run("analyze", photos) == 0
    if as_the_release_left_it:
        with open_study(photos).writing() as db:
            db.execute("UPDATE entries SET metadata = json_set(json_remove(metadata, '$.issuer'), '$.patient', '007')")
            db.execute("DELETE FROM issuers")
    rows = report(photos)
    assert [row["patient"] for row in rows.values()] == ["007 (South)", "007", "007"]
    assert rows["b.dcm"]["asymmetry"] == ""
    assert [row["patient"] for row in report(photos, *shared).values()].count(pseudonym) == 2
