"""Graders, copies, imports, sync programs and restores, mixed at random. FUNDUS_WEEKS sets how many weeks are tried."""

import os
import shutil
import tempfile
from collections import defaultdict
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule, run_state_machine_as_test
from PIL import Image, ImageOps

from fundus_viewer.review import decisions
from fundus_viewer.study.folders import open_folder
from fundus_viewer.study.revisions import UNTOUCHED
from harness.samples import Windowless, another_eye, grade, read_rows, run, save, with_cup_scaled, write_scaled_cups

GRADERS = ("Ann", "Bo", "Cy")
graders, numbers = st.sampled_from(GRADERS), st.integers(0, 11)
vcdrs, findings = st.sampled_from([0.3, 0.45, 0.6, 0.7]), st.sampled_from(["notch", "refer"])


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    """A disputed eye, an unreviewed one, and a graded one in a subfolder that has its own study."""
    folder = tmp_path_factory.mktemp("template") / "centre"
    for seed, name in enumerate(["trial/c.jpg", "a.jpg", "b.jpg"]):
        save(folder / name, another_eye(seed))
    assert run("analyze", folder / "trial") == run("analyze", folder) == 0
    for grader, vcdr, position in (("Ann", 0.3, 0), ("Bo", 0.7, 0), ("Ann", 0.6, 2)):
        grade(folder, grader, vcdr, position)
    return folder


def pick(options, number):
    return options[number % len(options)]


def revisions_in(site):
    return {each.id: each for study in open_folder(site).studies for each in study.revisions()}


def outcomes(site):
    """Of the eyes that are reviewed."""
    return {row.id: (row.status, row.vcdr, row.rule) for row in open_folder(site).rows() if row.reviewed}


class Week(RuleBasedStateMachine):
    def __init__(self, template):
        super().__init__()
        self.scratch = Path(tempfile.mkdtemp(dir=template.parent))
        os.environ["FUNDUS_VIEWER_HOME"] = str(self.scratch / "home")
        self.sites = [shutil.copytree(template, self.scratch / "centre")]
        self.decided = defaultdict(set)  # the ids of the revisions that each site has ever had
        self.exports, self.older_files = [], []

    def teardown(self):
        shutil.rmtree(self.scratch)

    def new_path(self):
        return Path(tempfile.mkdtemp(dir=self.scratch)) / "centre"

    def at_an_eye(self, site, eye, grader, work, adjudicating=False):
        with Windowless(pick(self.sites, site), grader, lead=adjudicating) as session:
            session.set_adjudicating(adjudicating)
            session.go_to(pick(session.listing.order, eye))
            if session.editable and session.shown.proposal:
                work(session)

    def a_photo(self, site, number):
        return pick(sorted(pick(self.sites, site).rglob("*.jpg")), number)

    # People.

    @rule(site=numbers, eye=numbers, grader=graders, vcdr=vcdrs, then=st.sampled_from(["leave", "accept", "undo"]))
    def draw(self, site, eye, grader, vcdr, then):
        def work(session):
            plain = session.shown.proposal.plain.marks
            session.decide(decisions.redraw, with_cup_scaled(plain, vcdr / plain.vcdr), "drew")
            was_a_draft = session.shown.grading.status == "draft" and len(session.shown.own_heads) == 1
            if then == "accept" or (then == "undo" and was_a_draft):
                assert session.decide_and_go_on(decisions.accept)
            if then == "undo" and was_a_draft:
                session.undo()

        before = outcomes(pick(self.sites, site))
        self.at_an_eye(site, eye, grader, work)
        assert then == "accept" or outcomes(pick(self.sites, site)) == before

    @rule(site=numbers, eye=numbers, grader=graders, finding=findings, what=st.integers(0, 5))
    def remark(self, site, eye, grader, finding, what):
        decision = [
            (decisions.toggle_finding, finding),
            (decisions.write_note, f"by {grader}"),
            (decisions.cycle_tilt,),
            (decisions.cycle_eye,),
            (decisions.call_ungradable, "blurred"),
            (decisions.accept,),
        ][what]
        before = outcomes(pick(self.sites, site))
        self.at_an_eye(site, eye, grader, lambda session: session.decide(*decision))
        assert what > 1 or outcomes(pick(self.sites, site)) == before  # a finding or a note moves no outline

    @rule(site=numbers, eye=numbers, rival=st.integers(0, 1), finding=st.none() | findings)
    def adjudicate(self, site, eye, rival, finding):
        def work(session):
            session.decide(decisions.pick_rival, rival)
            if finding:
                session.decide(decisions.toggle_finding, finding)
            if not session.shown.verdicts_due and session.shown.can_be_accepted:
                session.decide(decisions.accept)
                assert (session.row.rule, session.row.needs_ruling) == ("adjudicated", "")

        self.at_an_eye(site, eye, "Lead", work, adjudicating=True)

    @rule(site=numbers, grader=graders, factor=st.sampled_from([0.8, 1.3]))
    def import_masks(self, site, grader, factor):
        folder = pick(self.sites, site)
        masks = write_scaled_cups(folder, self.new_path(), factor)
        assert not masks.exists() or run("import", folder, "--masks", masks, "--grader", grader) == 0

    @rule(site=numbers)
    def export_masks(self, site):
        self.exports.append((pick(self.sites, site), self.new_path()))
        read_rows(self.exports[-1][0], "--masks", self.exports[-1][1])

    @precondition(lambda self: self.exports)
    @rule(export=numbers, grader=graders)
    def import_an_old_export(self, export, grader):
        site, masks = pick(self.exports, export)
        before = read_rows(site)
        assert not masks.exists() or run("import", site, "--masks", masks, "--grader", grader) == 0
        assert read_rows(site) == before

    @rule(site=numbers, masked=st.booleans())
    def set_masking(self, site, masked):
        for study in open_folder(pick(self.sites, site)).studies:
            study.set(masked=masked)

    # Copies.

    @precondition(lambda self: len(self.sites) < 3)
    @rule(site=numbers)
    def copy(self, site):
        self.sites.append(shutil.copytree(pick(self.sites, site), self.new_path()))

    @precondition(lambda self: len(self.sites) > 1)
    @rule(into=numbers)
    def merge_in_either_order(self, into):
        site = pick(self.sites, into)
        others, twin = [other for other in self.sites if other != site], shutil.copytree(site, self.new_path())
        assert run("merge", site, *others) == run("merge", twin, *reversed(others), others[-1]) == 0
        assert read_rows(site) == read_rows(twin)
        for other in others:
            self.decided[site] |= revisions_in(other).keys()

    @rule(site=numbers)
    def join(self, site):
        if open_folder(folder := pick(self.sites, site)).subfolder_studies:
            assert run("join", folder) == 0

    # Files.

    @rule(site=numbers, photo=numbers, how=st.sampled_from(["mirror", "rename", "delete", "move"]))
    def change_a_photo(self, site, photo, how):
        folder, path = pick(self.sites, site), self.a_photo(site, photo)
        before = self.statuses(folder)
        if how == "rename":
            path.rename(path.with_stem(f"{path.stem}x"))
        elif how == "move":
            (path.parent / "moved").mkdir(exist_ok=True)
            path.rename(path.parent / "moved" / path.name)
        elif how == "mirror":
            ImageOps.mirror(Image.open(path)).save(path, quality=95)
        elif len(list(folder.rglob("*.jpg"))) > 1:
            path.unlink()
        assert run("analyze", folder) == 0
        assert self.statuses(folder) == before

    @rule(site=numbers)
    def move_the_whole_folder(self, site):
        old, new = pick(self.sites, site), self.new_path()
        before = read_rows(old)
        old.rename(new)
        assert read_rows(new) == before
        new.rename(old)

    @rule(site=numbers, study=numbers)
    def keep_an_older_file(self, site, study):
        path = pick(open_folder(pick(self.sites, site)).studies, study).path
        self.older_files.append((pick(self.sites, site), path, path.read_bytes()))

    @precondition(lambda self: self.older_files)
    @rule(older=numbers)
    def sync_puts_an_older_file_in_place(self, older):
        site, path, content = pick(self.older_files, older)
        before = self.masking_of(site)
        path.rename(path.with_stem(f"study-PC{len(list(path.parent.iterdir()))}"))
        path.write_bytes(content)
        assert run("analyze", site) == 0
        assert self.masking_of(site) == before

    @rule(site=numbers, study=numbers, is_damaged=st.booleans())
    def restore(self, site, study, is_damaged):
        folder = pick(self.sites, site)
        restored, before = pick(open_folder(folder).studies, study), self.masking_of(folder)
        if is_damaged:
            restored.path.write_bytes(bytes(100) + restored.path.read_bytes()[100:])
        assert run("restore", restored.root) == run("analyze", folder) == 0
        assert self.masking_of(folder) == before

    def statuses(self, site):
        return {row.id: row.status for row in open_folder(site).rows()}

    def masking_of(self, site):
        return {study.root: study.settings().masked for study in open_folder(site).studies}

    # What always holds.

    @invariant()
    def no_decision_is_lost_and_each_photo_is_one_eye(self):
        for site in self.sites:
            now = revisions_in(site).keys()
            assert self.decided[site] <= now
            self.decided[site] |= now
            present = [row for row in open_folder(site).rows() if not row.entry.missing]
            assert sorted(site / row.file for row in present) == sorted(site.rglob("*.jpg"))
            assert len(open_folder(site).rows()) == 3

    @invariant()
    def each_value_traces_to_a_person_or_a_named_model(self):
        for site in self.sites:
            folder = open_folder(site)
            for row in folder.rows():
                history = [each for each in folder.study_of(row.entry).revisions(row.entry.id) if each.line != "facts"]
                gradings = [each.grading for each in history]
                if row.status == "automatic":
                    assert row.models and row.vcdr == pytest.approx(row.proposal.marks.vcdr)
                    assert row.style or row.vcdr == row.model_vcdr
                elif row.vcdr is not None:
                    drawn = [each.grading.vcdr for each in history if each.grader in row.grader and each.grading.vcdr]
                    assert min(drawn) - 0.01 < row.vcdr < max(drawn) + 0.01
                for finding in row.grading.findings:
                    assert any(finding in grading.findings for grading in gradings)
                assert not row.grading.is_examined or any(each.action == "accepted" for each in history)
                assert row.grading.tilted in {None, *(grading.tilted for grading in gradings)}
                assert row.tilted is None or row.grading.tilted is not None or not row.ruling.tilt_is_open

    @invariant()
    def a_masked_grader_sees_nothing_of_anothers(self):
        for site in self.sites:
            for row in open_folder(site).rows("Ann"):
                if row.settings.masked:
                    assert {*row.ruling.graders, *row.ruling.drafting} <= {"Ann"} and row.rule != "adjudicated"
                    assert row.grading.note in ("", "by Ann") and (row.grader or row.grading == UNTOUCHED)


def test_a_week_in_a_reading_centre(template):
    weeks = settings(
        max_examples=int(os.environ.get("FUNDUS_WEEKS", 8)),
        stateful_step_count=30,
        suppress_health_check=list(HealthCheck),
        phases=[Phase.generate],
    )
    run_state_machine_as_test(lambda: Week(template), settings=weeks)
