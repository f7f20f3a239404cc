import errno
import io
import struct
import tracemalloc
import zlib

import cv2
import numpy as np
import pytest
from msgspec.structs import astuple
from PIL import Image
from pydicom import uid

import fundus_viewer
from fundus_viewer.photos.annotations.files import read_drawing
from fundus_viewer.photos.masks import MaskError
from fundus_viewer.photos.photo import PhotoError
from fundus_viewer.photos.reading import read_photo
from fundus_viewer.photos.scanning import scan
from harness.photo_files import DICOMS, FILES, PIXELS, deep, encoded, padded_jpeg, tiff
from harness.samples import another_eye, as_plain_user, report, retina, run, save, save_dicom


@pytest.fixture(scope="module")
def reference():
    return fundus_viewer.analyze(PIXELS)


def assert_same_picture(path, reference):
    assert np.abs(read_photo(path).pixels.astype(int) - PIXELS).mean() < 3
    result = fundus_viewer.analyze(path)
    assert result.vcdr == pytest.approx(reference.vcdr, abs=0.02)
    assert result.disc.mean(axis=0) == pytest.approx(reference.disc.mean(axis=0), abs=2)


@pytest.mark.parametrize("kind", FILES)
def test_every_format_gives_the_same_result_whatever_its_extension(kind, tmp_path, reference):
    (path := tmp_path / "안저 é.JPG").write_bytes(FILES[kind]())
    assert_same_picture(path, reference)


@pytest.mark.parametrize("kind", DICOMS)
def test_dicom_gives_the_same_result_and_its_metadata(kind, tmp_path, reference):
    path = DICOMS[kind](tmp_path / "IM0001")
    assert_same_picture(path, reference)
    assert astuple(read_photo(path).metadata) == ("007", "", "OS", "2024-03-31", 0.015)
    assert [found.path for found in scan(tmp_path)] == ["IM0001"]


def test_a_palette_is_read_exactly_but_has_lost_too_much_to_be_trusted(tmp_path, reference):
    (path := tmp_path / "a.png").write_bytes(encoded("PNG", "P"))
    assert np.array_equal(read_photo(path).pixels, Image.open(path).convert("RGB"))
    result = fundus_viewer.analyze(path)
    assert result.disc.mean(axis=0) == pytest.approx(reference.disc.mean(axis=0), abs=4)
    assert result.doubt > 0.5 > reference.doubt


def test_reduced_decoding_keeps_the_outlines_in_place(tmp_path, reference):
    path = save(tmp_path / "large.jpg", cv2.resize(PIXELS, None, fx=5, fy=5, interpolation=cv2.INTER_CUBIC))
    assert read_photo(path, 960).reduction == 4
    assert fundus_viewer.analyze(path).disc.mean(axis=0) / 5 == pytest.approx(reference.disc.mean(axis=0), abs=1)


def huge_png():
    header = b"IHDR" + struct.pack(">IIBBBBB", 60000, 60000, 8, 2, 0, 0, 0)
    png = encoded("PNG")
    return png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (lambda: b"", "empty"),
        (lambda: b"just text", "no image"),
        (lambda: encoded("JPEG")[:40000], "cut off"),
        (lambda: encoded("JPEG")[:40000] + b"\xff\xd9", "cut off"),
        (lambda: encoded("JPEG")[:40000] + bytes(200000), "cut off"),
        (lambda: padded_jpeg()[:40000], "cut off"),
        (lambda: encoded("JPEG", progressive=True)[:60000], "cut off"),
        (lambda: encoded("PNG")[:200000], "cut off"),
        (lambda: deep(".png", 257)[:200000], "cut off"),
        (lambda: encoded("JPEG", progressive=True)[:-2], "cut off"),
        (lambda: FILES["lossless jpeg"]()[:200000] + b"\xff\xd9", "cut off"),
        (lambda: FILES["planar tiff"]()[:200000], "cut off"),
        (lambda: FILES["ppm"]()[:200000], "cut off"),
        (lambda: FILES["heic"]()[:9000], "cut off"),
        (lambda: tiff(np.zeros((40, 40, 9), np.uint8), planarconfig="contig"), "more than four channels"),
        (lambda: b"%PDF-1.4", "a PDF report is not read"),
        (huge_png, "limit of 150 megapixels"),
    ],
)
def test_a_broken_file_is_refused_with_its_cause(content, cause, tmp_path):
    (path := tmp_path / "a.jpg").write_bytes(content())
    with pytest.raises(PhotoError, match=cause):
        read_photo(path, 960)


@pytest.mark.parametrize("ending", [b"", b"\xff\xd9"])
def test_half_a_jpeg_inside_dicom_is_refused(ending, tmp_path):
    path = save_dicom(
        tmp_path / "a.dcm", PIXELS, uid.JPEGBaseline8Bit, "YBR_FULL_422", encoded("JPEG")[:40000] + ending
    )
    with pytest.raises(PhotoError, match="cut off"):
        read_photo(path)


def test_a_huge_file_is_refused_without_being_read(tmp_path):
    with (path := tmp_path / "a.png").open("wb") as file:
        file.write(huge_png())
        file.truncate(900 * 2**20)
    tracemalloc.start()
    with pytest.raises(PhotoError, match="150 megapixels"):
        read_photo(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20 * 2**20


def test_an_oct_volume_is_refused_by_name(tmp_path):
    path = save_dicom(tmp_path / "a.dcm", PIXELS, SOPClassUID=uid.OphthalmicTomographyImageStorage, Modality="OPT")
    with pytest.raises(PhotoError, match="OCT volume"):
        read_photo(path)


def test_the_fingerprint_follows_the_picture_not_the_metadata(tmp_path):
    def fingerprint(pixels, **options):
        return read_photo(save(tmp_path / "a.jpg", pixels, **options), 1).fingerprint

    turned = Image.Exif()
    turned[0x0112] = 3
    assert fingerprint(PIXELS) == fingerprint(PIXELS, comment="edited")
    assert fingerprint(PIXELS) not in (fingerprint(PIXELS[::-1]), fingerprint(PIXELS, exif=turned))


def test_only_photos_are_listed(tmp_path):
    wanted = ["a.JPG", "a.png", "sub/a.jpg"]
    for name in [*wanted, "._a.jpg", "a.JPG.mask.png", "a.JPG.overlay.jpg", ".hidden/a.jpg", "fundus-study/a.jpg"]:
        save(tmp_path / name, PIXELS[:8, :8], format="PNG")
    (tmp_path / "Thumbs.db").write_bytes(encoded("JPEG"))
    (tmp_path / "notes.txt").write_text("hello")
    (tmp_path / "sub" / "loop").symlink_to(tmp_path)
    (tmp_path / "self").symlink_to("self")
    assert sorted(found.path for found in scan(tmp_path)) == wanted


def test_a_read_error_in_a_large_files_header_is_worth_another_try(tmp_path, monkeypatch):
    class DroppedShare(io.BytesIO):
        def read(self, size=-1):
            raise OSError(errno.EIO, "Input/output error")

    path = save(tmp_path / "a.jpg", retina())
    monkeypatch.setattr("fundus_viewer.photos.reading.LARGE_FILE_BYTES", 0)
    monkeypatch.setattr(type(path), "open", lambda *_: DroppedShare())
    with pytest.raises(PhotoError, match="cannot be read: Input/output error") as caught:
        read_photo(path)
    assert caught.value.transient


def test_a_program_that_imports_us_keeps_pillows_size_guard(tmp_path, monkeypatch):
    with pytest.raises(Image.DecompressionBombError):
        Image.open(io.BytesIO(huge_png()))
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 100_000)
    with pytest.raises(PhotoError, match=r"limit of 0\.2 megapixels"):
        read_photo(save(tmp_path / "a.png", PIXELS))


def test_the_command_reads_a_photo_that_pillow_only_warns_of_without_a_word(tmp_path):
    (tmp_path / "photos").mkdir()
    Image.new("L", (10_000, 10_000)).save(tmp_path / "photos" / "a.jpg")
    assert as_plain_user("analyze", tmp_path / "photos").stderr == "a.jpg: not a fundus photo\n"


def test_a_mask_over_the_limit_is_refused_too(tmp_path):
    (path := tmp_path / "a.png").write_bytes(huge_png())
    with pytest.raises(MaskError, match="limit of 150 megapixels"):
        read_drawing(path)


def test_a_large_lossless_jpeg_is_not_asked_for_a_smaller_size(tmp_path):
    (path := tmp_path / "a.jpg").write_bytes(FILES["lossless jpeg"]())
    assert np.array_equal(read_photo(path, min_side=100).pixels, PIXELS)


def test_a_gif_is_measured_but_doubted(tmp_path, reference):
    (path := tmp_path / "a.gif").write_bytes(encoded("GIF"))
    result = fundus_viewer.analyze(path)
    assert result.vcdr == pytest.approx(reference.vcdr, abs=0.05) and result.doubt > 0.5


def test_a_thumbnail_is_no_second_photo_but_a_second_page_is(tmp_path, reference):
    for name, second in (("thumbnail.tif", PIXELS[::8, ::8]), ("two.tif", another_eye(1)), ("two.gif", another_eye(1))):
        save(tmp_path / name, PIXELS, save_all=True, append_images=[Image.fromarray(second)])
    assert_same_picture(tmp_path / "thumbnail.tif", reference)
    for name in ("two.tif", "two.gif"):
        assert "several photos" in fundus_viewer.analyze(tmp_path / name).reason


def test_reports_and_makers_files_get_a_row_that_says_what_to_export_but_our_own_reports_do_not(folder):
    assert run("export", folder, "--reports", folder / "out", "--summary", folder / "summary.pdf") == 0
    Image.fromarray(PIXELS).save(folder / "report.pdf")
    (folder / "scan.FDA").write_bytes(b"FOCTFDA")
    (folder / "raw.nef").write_bytes(encoded("TIFF"))
    assert run("analyze", folder) == 0
    failed = {file: row["reason"] for file, row in report(folder).items() if row["status"] == "failed"}
    assert set(failed) == {"report.pdf", "scan.FDA", "raw.nef"}
    assert all("is not read" in reason and "export the photo" in reason for reason in failed.values())
