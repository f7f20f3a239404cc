import subprocess
import unicodedata

import openpyxl
import pytest

from fundus_viewer.exchange.pdf_page import new_page
from fundus_viewer.exchange.pdf_text import runs_of
from harness.samples import read_csv, run


@pytest.fixture
def named(folder, tmp_path):
    (listing := tmp_path / "list.csv").write_text("file,patient\n1_OD_20230105.jpg,007\n1_OS_20230105.jpg,=1+1\n")
    assert run("patients", folder, "--csv", listing, "--grader", "Ann") == 0
    return folder


def test_the_workbook_has_the_reports_values_with_ids_as_text_and_no_formula(named, tmp_path):
    assert run("export", named, "--csv", tmp_path / "r.csv", "--xlsx", tmp_path / "r.xlsx") == 0
    header, *rows = openpyxl.load_workbook(tmp_path / "r.xlsx").active.iter_rows()
    cells = [{heading.value: cell for heading, cell in zip(header, row, strict=True)} for row in rows]
    assert [(row["patient"].value, row["patient"].data_type) for row in cells[:2]] == [("007", "s"), ("=1+1", "s")]
    for row, expected in zip(cells, read_csv(tmp_path / "r.csv"), strict=True):
        assert list(row) == list(expected)
        assert (row["vcdr"].value, row["tilted"].value) == (float(expected["vcdr"]), int(expected["tilted"]))
        assert row["disc_height_mm"].value is None


def test_a_workbook_with_names_keeps_a_shared_export_out_of_its_folder(named, tmp_path):
    shared = "export", named, "--csv", tmp_path / "out" / "r.csv", "--pseudonymise", tmp_path / "key.csv"
    assert run(*shared, "--xlsx", tmp_path / "out" / "r.xlsx") == run(*shared) == 0
    assert run("export", named, "--xlsx", tmp_path / "out" / "r.xlsx") == 0
    assert "may name patients" in run(*shared)


def test_so_does_a_shared_workbook_that_has_been_saved_again(named, tmp_path):
    shared = "export", named, "--csv", tmp_path / "out" / "r.csv", "--pseudonymise", tmp_path / "key.csv"
    path = tmp_path / "out" / "r.xlsx"
    assert run(*shared, "--xlsx", path) == 0
    workbook = openpyxl.load_workbook(path)
    workbook.active["B3"] = "Sørensen"
    workbook.save(path)
    assert "may name patients" in run(*shared)


@pytest.mark.parametrize(
    ("name", "font"), [("สมชาย ใจดี", "Thai"), ("प्रिया शर्मा", "Devanagari"), ("محمد علي", "Arabic")]
)
def test_a_name_is_drawn_in_a_font_that_has_its_letters(name, font, tmp_path):
    with new_page(tmp_path / "a.pdf", "Report", name):
        pass
    assert f"NotoSans{font}" in subprocess.check_output(["pdffonts", tmp_path / "a.pdf"], text=True)
    assert {run.font for run in runs_of(name, bold=False) if run.text.strip()} == {f"NotoSans{font}-Regular"}


def test_arabic_is_joined_and_runs_from_the_right_but_its_numbers_do_not():
    shown = "".join(run.text for run in runs_of("Id باب 12 سل", bold=False))
    assert shown[:3] == "Id " and "12" in shown
    assert unicodedata.normalize("NFKC", shown[3:]) == "لس 12 باب"
    assert "INITIAL FORM" in unicodedata.name(shown[-1])


@pytest.mark.parametrize(
    ("text", "from_the_left"),
    [
        ("باب (سل)", "(لس) باب"),
        ("باب [12] سل, Ann", "لس [12] باب, Ann"),
        ("007 (سل)", "007 (لس)"),
        ("سل (North)", "لس (North)"),
        ("דן (כהן)", "(ןהכ) ןד"),
    ],
)
def test_brackets_stay_around_what_they_hold(text, from_the_left):
    assert unicodedata.normalize("NFKC", "".join(run.text for run in runs_of(text, bold=False))) == from_the_left


def test_a_devanagari_vowel_moves_in_front_of_its_consonant():
    [run] = runs_of("कि", bold=False)
    assert run.text[-1] == "क"


def test_decomposed_hangul_is_composed():
    assert runs_of(unicodedata.normalize("NFD", "김민수"), bold=False) == [("HYGothic-Medium", "김민수")]
