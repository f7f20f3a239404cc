import pytest

from harness.samples import FOVEA, report, retina, save
from harness.window import LEFT, wait


def test_one_click_adopts_the_disc_size_that_the_fovea_suggests(sit_down, tmp_path, qtbot):
    save(tmp_path / "photos" / "eye.png", retina())
    grader = sit_down(tmp_path / "photos")
    grader.wait_for_outlines()
    assert grader.view.scene.fovea == pytest.approx(FOVEA, abs=15)
    before = report(tmp_path / "photos")["eye.png"]
    assert (before["disc_size_source"], before["quality"]) == ("assumed", "good")
    assert float(before["fovea_angle"]) == pytest.approx(7, abs=3)
    button = grader.screen.panel.readings.adopt_size
    assert before["disc_size_estimate"] in button.text()
    qtbot.mouseClick(button, LEFT)
    wait(lambda: report(tmp_path / "photos")["eye.png"]["disc_size_source"] == "grader")
    assert report(tmp_path / "photos")["eye.png"]["disc_size"] == before["disc_size_estimate"]
    assert not button.isVisible()
