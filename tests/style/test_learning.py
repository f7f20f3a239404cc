"""The style alone, on made-up eyes."""

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import spearmanr

from fundus_viewer.anatomy.analysis import Analysis
from fundus_viewer.anatomy.marks import Marks
from fundus_viewer.anatomy.measures import measure
from fundus_viewer.anatomy.outline import Box, Outline, centroid
from fundus_viewer.anatomy.summary import Summary
from fundus_viewer.style.lessons import lesson_from
from fundus_viewer.style.style import MAX_LESSONS, Style
from harness.samples import rings, with_cup_scaled

FLAG = 0.65


def eye(vcdr=0.5, doubt=0.2, side="OS", size=(800, 800), tint=(-0.5, -1.0)):
    analysis = Analysis(model="m", region=Box(0, 0, *size), marks=rings(vcdr), doubt=doubt, eye=side, tint=tint)
    return Summary.of(analysis)


def some_eyes(count, seed=0, **look):
    rng = np.random.default_rng(seed)
    return [eye(rng.uniform(0.35, 0.6), rng.uniform(0.1, 0.35), **look) for _ in range(count)]


def changed(plain, by):
    vcdr = plain.measurements.vcdr
    return with_cup_scaled(plain.marks, (vcdr + by) / vcdr)


def lessons(eyes, changes, name=""):
    pairs = enumerate(zip(eyes, np.broadcast_to(changes, len(eyes)), strict=True))
    return [lesson_from("m", f"{name}{n}", plain, changed(plain, by), None) for n, (plain, by) in pairs]


def styled(taught, plain):
    [result] = Style(taught, FLAG).applied_to("m", [plain])
    return result


def shift(taught, plain=None):
    plain = plain or eye()
    result = styled(taught, plain)
    return result.summary.measurements.vcdr - plain.measurements.vcdr if result else 0


def test_the_third_eye_starts_in_the_style_and_the_seventh_has_nearly_all_of_it():
    taught = lessons(some_eyes(6), -0.1)
    assert styled(taught[:1], eye()) is None
    assert -0.1 < shift(taught[:2]) < -0.05
    assert shift(taught) == pytest.approx(-0.1, abs=0.015)


@pytest.mark.parametrize("others", [1, 2, 5])
def test_one_slip_among_small_corrections_changes_next_to_nothing(others):
    changes = [-0.3, 0.01, -0.015, 0.02, -0.01, 0.01][: others + 1]
    assert abs(shift(lessons(some_eyes(others + 1), changes))) < 0.01


def test_one_slip_does_not_spoil_a_style():
    assert shift(lessons(some_eyes(8), [0.3] + [-0.1] * 7)) == pytest.approx(-0.1, abs=0.02)


def test_what_the_hardest_eyes_needed_stays_with_hard_eyes():
    taught = lessons([eye(0.5, doubt) for doubt in np.linspace(0.6, 0.9, 10)], -0.15)
    assert shift(taught, eye(doubt=0.7)) < -0.12
    assert abs(shift(taught, eye(doubt=0.15))) < 0.01


def test_a_large_cup_goes_under_the_flag_only_on_the_word_of_large_cups():
    small, large = lessons([eye(vcdr) for vcdr in np.linspace(0.35, 0.45, 10)], -0.12), [eye(0.7), eye(0.72), eye(0.75)]
    assert FLAG <= 0.7 + shift(small, eye(0.7)) < 0.66
    assert 0.7 + shift(small + lessons(large, 0.01, "large"), eye(0.7)) >= FLAG
    assert 0.7 + shift(small + lessons(large, -0.15, "large"), eye(0.7)) < 0.62
    assert styled(small, eye(0.7)).vcdr_range[0] < 0.55


def test_graders_who_have_drawn_only_small_cups_take_few_flags_away():
    overcalled = lessons([eye(vcdr) for vcdr in (0.6, 0.62, 0.7, 0.72, 0.74, 0.8)], -0.22)
    assert styled(overcalled, eye(0.8)).is_held and 0.8 + shift(overcalled, eye(0.8)) >= FLAG
    assert not styled(overcalled, eye(0.7)).is_held and 0.7 + shift(overcalled, eye(0.7)) < 0.55


def test_a_larger_disc_does_not_take_a_large_cup_under_the_flag_either():
    def drawn(plain):
        return Marks(Outline(plain.marks.disc.centre, plain.marks.disc.radii * 1.2), plain.marks.cup)

    small = [eye(vcdr) for vcdr in np.linspace(0.3, 0.4, 10)]
    taught = [lesson_from("m", str(number), plain, drawn(plain), None) for number, plain in enumerate(small)]
    assert FLAG <= 0.7 + shift(taught, eye(0.7)) < 0.66


def test_accepting_large_cups_that_were_held_at_the_flag_takes_none_under_it():
    taught = lessons([eye(vcdr) for vcdr in np.linspace(0.35, 0.45, 10)], -0.12)
    for number, vcdr in enumerate(np.tile([0.7, 0.69, 0.665], 8)):
        shown = styled(taught, eye(vcdr)).summary.marks
        assert shown.vcdr >= FLAG
        taught.append(lesson_from("m", f"large{number}", eye(vcdr), shown, shown))


@pytest.mark.parametrize("look", [{"size": (1200, 800)}, {"size": (900, 900)}, {"tint": (-1.3, -2.5)}])
def test_cameras_learn_apart(look):
    ours, theirs = lessons(some_eyes(6), -0.1), lessons(some_eyes(6, 1, **look), 0.08, "other")
    assert styled(ours, eye(**look)) is None
    assert shift(ours + theirs) == shift(ours)
    assert shift(ours + theirs, eye(**look)) == pytest.approx(0.08, abs=0.02)


def test_analyses_without_a_tint_teach_and_learn_beside_those_with_one():
    taught = lessons(some_eyes(3), -0.1) + lessons(some_eyes(3, 1, tint=None), -0.1, "old")
    assert [shift(taught), shift(taught, eye(tint=None))] == pytest.approx([-0.1, -0.1], abs=0.015)


def test_lessons_are_for_their_model_alone():
    assert Style(lessons(some_eyes(6), -0.1), FLAG).applied_to("another", [eye()]) == [None]


def test_what_left_eyes_teach_holds_for_right_eyes_in_a_mirror():
    taught = [
        lesson_from("m", str(n), plain, Marks(plain.marks.disc, plain.marks.cup.transformed(shift=(6, 0))), None)
        for n, plain in enumerate(some_eyes(8))
    ]
    moves = {}
    for side in ("OS", "OD", None):
        moves[side] = centroid(styled(taught, eye(side=side)).summary.marks.cup.points)[0] - eye().marks.cup.centre[0]
    assert moves == pytest.approx({"OS": 6, "OD": -6, None: 0}, abs=1)


def test_a_disc_drawn_alone_teaches_the_disc_alone():
    plain = eye()
    larger = Marks(Outline(plain.marks.disc.centre, plain.marks.disc.radii * 1.1))
    result = styled([lesson_from("m", str(n), each, larger, None) for n, each in enumerate(some_eyes(6))], plain)
    assert result.summary.measurements.disc_height == pytest.approx(132, abs=1.5)
    assert (result.summary.marks.cup, result.vcdr_range) == (plain.marks.cup, None)


@pytest.mark.parametrize("offset", [0, -0.04, -0.1])
def test_a_grader_who_accepts_anything_close_neither_moves_the_style_nor_narrows_the_range(offset):
    rng, taught, shifts = np.random.default_rng(1), [], []
    for number, plain in enumerate(some_eyes(120)):
        result, wanted = styled(taught, plain), changed(plain, offset + rng.normal(0, 0.035))
        shown = result.summary.marks if result else plain.marks
        graded = shown if abs(shown.vcdr - wanted.vcdr) <= 0.05 else wanted
        taught.append(lesson_from("m", str(number), plain, graded, shown))
        shifts.append(shift(taught, eye(0.475)))
    assert shifts[-1] == pytest.approx(offset, abs=0.02) and np.ptp(shifts[40:]) < 0.02
    low, high = styled(taught, eye(0.475)).vcdr_range
    assert high - low > 2 * 1.645 * 0.035 * 0.9


def test_acceptances_alone_teach_nothing():
    taught = [lesson_from("m", str(n), each, each.marks, each.marks) for n, each in enumerate(some_eyes(30))]
    assert styled(taught, eye()) is None


def test_the_range_holds_nine_eyes_in_ten():
    covered = []
    for seed in range(10):
        eyes, changes = some_eyes(130, seed), np.random.default_rng(seed).normal(-0.08, 0.05, 130)
        results = Style(lessons(eyes[:30], changes[:30]), FLAG).applied_to("m", eyes[30:])
        for plain, by, result in zip(eyes[30:], changes[30:], results, strict=True):
            low, high = result.vcdr_range
            covered.append(low <= plain.measurements.vcdr + by <= high)
    assert 0.86 < np.mean(covered) < 0.94
    assert styled(lessons(some_eyes(2), -0.1), eye()).vcdr_range is None


def test_doubt_rises_for_the_kind_of_eye_that_keeps_needing_correction():
    eyes = [eye(vcdr) for vcdr in np.linspace(0.3, 0.6, 30)]
    taught = lessons(eyes, [(-1) ** n * (0.12 if n >= 20 else 0.01) for n in range(30)])
    doubts = [styled(taught, plain).summary.doubt for plain in eyes]
    assert spearmanr(doubts, range(30)).statistic > 0.95 and doubts[-1] > 0.2 > doubts[0]
    assert styled(taught, eye(0.3, doubt=0.55)).summary.doubt >= 0.5


def test_neither_the_order_nor_a_lesson_given_twice_matters():
    taught = lessons(some_eyes(MAX_LESSONS + 20), np.random.default_rng(0).normal(-0.1, 0.03, MAX_LESSONS + 20))
    first, second = styled(taught, eye()), styled(taught[::-1] + taught[:5], eye())
    assert (first.summary, first.vcdr_range) == (second.summary, second.vcdr_range)
    assert first.style.label == second.style.label and first.style.label.endswith(f"({MAX_LESSONS} eyes)")


@given(st.lists(st.floats(-0.33, 0.39), min_size=2, max_size=8), st.floats(0.05, 0.99), st.floats(0, 1))
def test_any_style_gives_a_cup_inside_its_disc_and_the_measurements_of_just_those(changes, vcdr, doubt):
    others = some_eyes(3, seed=5)
    *_, in_batch = Style(lessons(some_eyes(len(changes)), changes), FLAG).applied_to("m", [*others, eye(vcdr, doubt)])
    marks = in_batch.summary.marks
    assert shapely.Polygon(marks.disc.points).covers(shapely.Polygon(marks.cup.points))
    assert in_batch.summary.measurements == measure(marks)
    assert styled(lessons(some_eyes(len(changes)), changes), eye(vcdr, doubt)).summary.marks == marks
    low, high = in_batch.vcdr_range or (0, 1)
    assert 0 <= low <= marks.vcdr <= high <= 1 and 0 <= in_batch.summary.doubt <= 1
