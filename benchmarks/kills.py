"""Kill the program 250 times at random moments, and list what was lost."""

from benchmarks.common import scratch_folder
from harness.kills import kill_during
from harness.samples import another_eye, run, save

KILLS = {"editing": 80, "analysing": 50, "importing": 50, "retraining": 20, "migrating": 50}

if __name__ == "__main__":
    with scratch_folder() as scratch:
        photos = scratch / "photos"
        for number in range(14):
            save(photos / f"{number}.jpg", another_eye(number))
        run("analyze", photos)
        run("patients", photos, "--pattern", "{patient}", "--grader", "Lead")
        losses = []
        for activity, times in KILLS.items():
            losses += kill_during(activity, photos, scratch, times)
        print(f"Kills: {KILLS}. Losses: {losses or 'none'}.")
