"""Style on made-up graders of the train photos, by which its constants were chosen. It takes no study and no window."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
from scipy.stats import spearmanr

from benchmarks.common import cases, show
from fundus_viewer.anatomy.marks import Marks
from fundus_viewer.anatomy.outline import ANGLES, Outline
from fundus_viewer.anatomy.summary import Summary
from fundus_viewer.style.lessons import lesson_from
from fundus_viewer.style.style import Style

FLAG, TOLERANCE = 0.65, 0.05
SETS = ("refuge", "drishti", "refuge-crops")
WITHOUT_STYLE = ("as the experts", "off on the hardest eyes", "one slip in ten", "erratic on large cups")
WITH_STYLE = ("scaled cups", "offset cups", "cups nearer the mean", "another shape")


class Eye(NamedTuple):
    plain: Summary
    graded: Marks


def graded_by(kind, eyes, rng):
    """The experts' outlines, with a made-up grader's habits and noise on top. Lengths are in disc radii."""
    count, vcdrs = len(eyes), np.array([eye.plain.measurements.vcdr for eye in eyes])
    ranks = np.argsort(np.argsort([eye.plain.doubt for eye in eyes])) / count
    growths = rng.standard_t(4, count) * 0.018 * (0.6 + ranks)
    scale, shape = 1, np.zeros(3)
    if kind in WITH_STYLE:
        growths += rng.normal(0, rng.uniform(0, 0.1), count)  # two of DRISHTI's experts differ by up to that
    else:
        growths += rng.normal(0, rng.uniform(0, 0.04), count)
    match kind:
        case "off on the hardest eyes":
            growths += rng.choice([-1, 1]) * rng.uniform(0.1, 0.25) * np.interp(ranks, (0.75, 1), (0, 1))
        case "one slip in ten":
            growths += (rng.random(count) < 0.1) * rng.choice([-0.25, 0.25], count)
        case "erratic on large cups":
            growths += (vcdrs > np.percentile(vcdrs, 67)) * rng.normal(0, 0.1, count)
        case "scaled cups":
            scale = rng.choice([0.75, 0.85, 1.2])
        case "offset cups":
            growths += rng.choice([-0.12, -0.06, 0.06, 0.12])
        case "cups nearer the mean":
            growths += rng.uniform(-0.1, 0.05) - rng.uniform(0.2, 0.5) * (vcdrs - vcdrs.mean())
        case "another shape":
            growths += rng.choice([-0.1, 0.07])
            shape = rng.normal(0, (0.05, 0.03, 0.02))
    for eye, growth in zip(eyes, growths, strict=True):
        disc, cup = eye.graded.disc, eye.graded.cup
        temporal = np.cos(ANGLES) * (-1 if eye.plain.eye == "OD" else 1)
        change = growth + shape @ [temporal, np.cos(2 * ANGLES), np.sin(ANGLES)]
        radii = (cup.radii * scale + change * disc.radii.mean()).clip(0.05 * disc.radii, 0.98 * disc.radii)
        yield Eye(eye.plain, Marks(disc, Outline(cup.centre, radii)))


def lessons_of(eyes, lenient):
    """A lenient grader accepts whatever is proposed within the tolerance."""
    lessons = []
    for number, eye in enumerate(eyes):
        shown, graded = None, eye.graded
        if lenient:
            [styled] = Style(lessons, FLAG).applied_to("model", [eye.plain])
            shown = (styled.summary if styled else eye.plain).marks
            graded = shown if abs(shown.vcdr - graded.vcdr) <= TOLERANCE else graded
        lessons.append(lesson_from("model", str(number), eye.plain, graded, shown))
    return lessons


def trial(taught, others, lenient=False):
    results = Style(lessons_of(taught, lenient), FLAG).applied_to("model", [eye.plain for eye in others])
    styled = [result.summary if result else eye.plain for result, eye in zip(results, others, strict=True)]
    truth, before = np.array([(eye.graded.vcdr, eye.plain.measurements.vcdr) for eye in others]).T
    after = np.array([summary.measurements.vcdr for summary in styled])
    errors, is_large = abs(after - truth), truth >= FLAG
    figures = {"vCDR gain": np.mean(abs(before - truth) - errors)}
    if is_large.any():
        figures["large cups flagged"] = np.mean(after[is_large] >= FLAG) - np.mean(before[is_large] >= FLAG)
    ranges = [result.vcdr_range if result else None for result in results]
    if any(ranges):
        lows, highs = np.array([each or (0, 1) for each in ranges]).T
        plain_doubts, doubts = [eye.plain.doubt for eye in others], [summary.doubt for summary in styled]
        figures["covered"], figures["range"] = np.mean((lows <= truth) & (truth <= highs)), np.mean(highs - lows)
        figures["doubt's rank gain"] = spearmanr(doubts, errors).statistic - spearmanr(plain_doubts, errors).statistic
    return figures


def trials(sets, sites=4):
    rng, found = np.random.default_rng(0), defaultdict(list)
    for eyes in sets:
        for kind in (*WITHOUT_STYLE, *WITH_STYLE) * sites:
            site = list(graded_by(kind, eyes, rng))
            site = [site[number] for number in rng.permutation(len(site))[:100]]
            doubted_first = sorted(site, key=lambda eye: eye.plain.doubt, reverse=True)
            name = "a style" if kind in WITH_STYLE else kind
            for count in (2, 6, 14, 30):
                found[name, "at random", count].append(trial(site[:count], site[count:]))
                found[name, "doubted first", count].append(trial(doubted_first[:count], doubted_first[count:]))
            found[name, "lenient", 30].append(trial(site[:30], site[30:], lenient=True))
    return found


def show_means(found):
    for (name, order, count), results in sorted(found.items()):
        figures = dict.fromkeys(figure for result in results for figure in result)
        means = {figure: np.mean([result[figure] for result in results if figure in result]) for figure in figures}
        show(f"{name}, {order}, {count} eyes", ", ".join(f"{figure} {mean:.3f}" for figure, mean in means.items()))


def eyes_with_cups(scored):
    pairs = [(case.analysis, case.example.marks) for case in scored]
    return [Eye(Summary.of(found), truth) for found, truth in pairs if found.marks and found.marks.cup and truth.cup]


if __name__ == "__main__":
    show_means(trials([eyes_with_cups(cases(name, split="train")) for name in SETS]))
