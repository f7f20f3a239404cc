import os
import socket
import subprocess
import sys

import pytest

from fundus_viewer.workflows import doctor
from harness.samples import another_eye, run, save, write_scaled_cups

WATCHER = """
import os, sys
def watch(event, arguments):
    if event in ("socket.connect", "socket.sendto", "socket.getaddrinfo", "socket.gethostbyname"):
        print(event, file=open(os.environ["WATCH_LOG"], "a"), flush=True)
    if event == "import" and arguments[0] == "torch":
        print("torch", file=open(os.environ["WATCH_LOG"], "a"), flush=True)
sys.addaudithook(watch)
"""


@pytest.fixture
def watched(tmp_path):
    """Runs Python, child processes included, and tells what it was seen to do."""
    (tmp_path / "sitecustomize.py").write_text(WATCHER)
    log = tmp_path / "seen.txt"

    def python(*arguments):
        log.write_text("")
        environment = os.environ | {"PYTHONPATH": str(tmp_path), "WATCH_LOG": str(log)}
        subprocess.run([sys.executable, *arguments], env=environment, check=True)
        return set(log.read_text().split())

    return python


def test_the_watcher_sees_a_connection(watched):
    with socket.create_server(("127.0.0.1", 0)) as server:
        assert "socket.connect" in watched("-c", f"import socket; socket.create_connection({server.getsockname()})")


def test_a_full_loop_opens_no_network_connection(watched, clinic, tmp_path):
    masks = write_scaled_cups(clinic, tmp_path / "masks", 0.75)
    save(clinic / "new.jpg", another_eye(60))
    script = """if True:
        import sys
        from fundus_viewer.training import finetuning
        from harness.samples import run
        finetuning.steps_for = lambda role, eyes: 5
        clinic, masks, out = sys.argv[1:]
        assert run("analyze", clinic) == run("import", clinic, "--masks", masks, "--grader", "Ann") == 0
        assert run("settings", clinic, "--no-style") == run("retrain", clinic) == 0
        assert run("export", clinic, "--csv", out + ".csv", "--masks", out, "--summary", out + ".pdf") == 0"""
    assert watched("-c", script, clinic, masks, tmp_path / "out") == {"torch"}


def test_help_export_and_an_analysed_study_never_import_torch(watched, folder, tmp_path):
    script = """if True:
        import pathlib, sys
        from PySide6.QtWidgets import QApplication
        from fundus_viewer.gui.window.main_window import MainWindow
        app, window, idle = QApplication([]), MainWindow(), []
        window.open_folder(pathlib.Path(sys.argv[1]))
        while not window.grading_screen:
            app.processEvents()
        window.grading_screen.controller.engine.progressed.connect(idle.append)
        while not (idle and window.grading_screen.session.shown):
            app.processEvents()
        window.close()"""
    assert watched("-c", script, folder) == set()
    for arguments in (
        ["--help"],
        ["analyze", folder],
        ["export", folder, "--csv", tmp_path / "r.csv", "--masks", tmp_path / "m"],
    ):
        assert watched("-m", "fundus_viewer", *arguments) == set()


def test_mistakes_get_a_plain_message(tmp_path, folder):
    assert "no folder that exists" in run("analyze", tmp_path / "gone")
    assert "neither a folder nor a command" in run("analyse")
    assert "between 0 and 1" in run("settings", folder, "--vcdr-flag", 65)
    assert "1 to 80 characters" in run("import", folder, "--masks", tmp_path, "--grader", " ")


def test_doctor_names_the_device_and_the_models(capsys):
    assert run("doctor") == 0
    printed = capsys.readouterr().out
    assert "cores" in printed and "default-" in printed and "has a vCDR of 0." in printed


@pytest.mark.skipif(sys.platform != "linux", reason="system libraries are Linux's problem")
def test_a_missing_qt_library_gives_the_line_that_installs_it(monkeypatch):
    monkeypatch.setenv("QT_QPA_PLATFORM", "xcb")
    monkeypatch.setattr(doctor, "_loads", lambda library: "cursor" not in library)
    assert run().endswith("sudo apt-get install libxcb-cursor0")


def test_an_unexpected_error_goes_to_the_log(monkeypatch, home):
    monkeypatch.setattr(doctor, "findings", lambda: 1 / 0)
    assert "fundus-viewer.log" in run("doctor")
    assert "ZeroDivisionError" in (home / "fundus-viewer.log").read_text()
