import pytest

from fundus_viewer.study.visit_dates import parse_visit
from harness.samples import grade, report, run

CLEAN = "file,patient,eye,visit\n1_OD_20230105.jpg,007,OD,2023-01-25\n1_OS_20230105.jpg,007,OS,2023-02-01\n"


def identities(folder):
    return [(row["patient"], row["eye"], row["visit"], row["eye_source"]) for row in report(folder).values()][:2]


def apply(folder, text, *options):
    (path := folder.parent / "list.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return run("patients", folder, "--csv", path, "--grader", "Ann", *options)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace(",", ";").replace("\n", "\r\n"),
        "Our patients,,,\n,,,\n" + CLEAN.replace("file,patient", "File Name, PATIENT_ID") + ",,,\n\n",
        CLEAN.replace("2023-01-25", "25.01.2023").replace("2023-02-01", "01.02.2023").replace(",OD", ",right"),
        CLEAN.replace("2023-01-25", "1/25/2023").replace("2023-02-01", "2/1/2023").replace(".jpg", ""),
        CLEAN.replace("2023-01-25", "25-Jan-23").replace("1_O", "C:\\photos\\1_O").replace(",", "\t"),
    ],
)
def test_lists_as_spreadsheets_save_them(text, folder):
    assert apply(folder, text) == 0
    assert identities(folder) == [("007", "OD", "2023-01-25", "list"), ("007", "OS", "2023-02-01", "list")]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN.replace("2023-01-25", "03/04/2023"), "line 2: “03/04/2023” could be day first or month first"),
        (CLEAN.replace(",OS", ",both"), "line 3: “both” is no eye"),
        (CLEAN.replace("007", "1.23457E+11"), "rounded the patient id"),
        (CLEAN.replace("007", "é").encode("cp1252"), "CSV UTF-8"),
        (CLEAN + "1_OD_20230105.jpg,8,OD,2023-01-25\n", "an earlier line"),
        ("a,b\n1,2\n", "no header row"),
    ],
)
def test_an_ambiguous_list_changes_nothing_and_says_why(text, cause, folder):
    assert cause in apply(folder, text)
    assert identities(folder)[0][0] == ""


@pytest.mark.parametrize("text", ["March 2024", "45382", "2024-13-45", "2024-31-03"])
def test_what_is_no_whole_date_is_refused(text):
    with pytest.raises(ValueError, match="date"):
        parse_visit(text)


def test_a_pattern_gives_asymmetry_and_change_and_marks_mixed_sources(folder):
    assert run("patients", folder, "--pattern", "{patient}_{eye}_{visit}", "--grader", "Ann") == 0
    grade(folder, "Ann", 0.7, position=0)
    grade(folder, "Ann", 0.45, position=1)
    grade(folder, "Bo", 0.55, position=2)
    right, left, later, alone = report(folder).values()
    assert [(r["asymmetry"], r["asymmetry_flag"], r["asymmetry_mixed"]) for r in (right, left)] == [
        ("0.250", "1", "0")
    ] * 2
    assert (later["vcdr_change"], later["vcdr_change_mixed"], later["asymmetry"], alone["asymmetry"]) == (
        "0.100",
        "1",
        "",
        "",
    )


def test_a_name_that_contradicts_the_pixels_is_pointed_out(folder):
    (folder / "2_OD_20230301.jpg").rename(folder / "2_left.jpg")
    assert report(folder)["2_left.jpg"]["warning"] == "the file name says OS, but the photo looks like OD"
