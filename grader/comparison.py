"""Paired statistics. Entries are scored on the same rows, so compare them row by row."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from math import inf, sqrt
from statistics import NormalDist
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from grader.arrays import Vector
from grader.metrics import Metric, Score, standard_error
from grader.precision import Estimate

ERROR_RATE = 0.05
SKETCH_LENGTH = 4096
BLOCK_ENTRIES = 256
LADDER_STEP = 0.25

Verdict = Literal["better", "worse", "tied"]


@dataclass(frozen=True)
class Comparison:
    gain: Estimate
    """How much better the first entry is than the second; negative when it is worse."""
    verdict: Verdict


@dataclass(frozen=True)
class Summary:
    """All that ranking needs of a score, in bounded space."""

    estimate: Estimate
    sketch: Vector
    rows: int


def compare(metric: Metric, first: Score, second: Score) -> Comparison:
    gain = paired_gain(metric, first, second)
    beats = _beats(
        metric,
        values=np.array([first.value, second.value]),
        errors=np.array([first.se, second.se]),
        rivals=slice(None),
        paired_errors=np.full((2, 2), gain.se),
        multiplier=critical_value(1, first.influence.size),
    )
    return Comparison(gain, "better" if beats[0, 1] else "worse" if beats[1, 0] else "tied")


def paired_gain(metric: Metric, first: Score, second: Score) -> Estimate:
    return Estimate(
        metric.sign * (second.value - first.value),
        standard_error(first.influence - second.influence),
    )


def climbs_ladder(metric: Metric, new: Score, best: Score) -> bool:
    """Whether a new score may be released under ladder feedback (after Blum and Hardt, 2015).

    Tiny steps have tiny paired errors, so the paired test alone would let a team walk up to the
    public labels. The step must also be a fair share of the best score's own error.
    """
    gain = paired_gain(metric, new, best)
    return gain.value > gain.se and gain.value >= LADDER_STEP * best.se


def critical_value(comparisons: int, rows: int) -> float:
    """How many standard errors make a difference real, for that many comparisons at once.

    Bonferroni's normal quantile, widened as for self-normalised sums because the standard errors
    are themselves estimated from `rows` rows.
    """
    z = NormalDist().inv_cdf(1 - ERROR_RATE / 2 / max(comparisons, 1))
    return z / sqrt(1 - z * z / rows) if z * z < rows else inf


def summarise(score: Score) -> Summary:
    """Reduce a score to a sketch: the distance between two sketches is their paired error.

    That is exact up to SKETCH_LENGTH rows. Longer vectors are folded with fixed random signs,
    which keeps distances to about 1%.
    """
    rows = score.influence.size
    sketch = (score.influence - score.influence.mean()) / rows
    if rows > SKETCH_LENGTH:
        sketch *= _random_signs(rows)
        whole = rows - rows % SKETCH_LENGTH
        folded = sketch[:whole].reshape(-1, SKETCH_LENGTH).sum(axis=0)
        folded[: rows - whole] += sketch[whole:]
        sketch = folded
    return Summary(Estimate(score.value, score.se), sketch, rows)


def rank_ranges(metric: Metric, summaries: Sequence[Summary]) -> list[tuple[int, int]]:
    """For each entry, the best and worst rank that it could hold, with 95% confidence."""
    count = len(summaries)
    if not count:
        return []
    values = np.array([summary.estimate.value for summary in summaries])
    errors = np.array([summary.estimate.se for summary in summaries])
    sketches = np.array([summary.sketch for summary in summaries])
    variances = np.einsum("ij,ij->i", sketches, sketches)
    multiplier = critical_value(count - 1, summaries[0].rows)
    beats = np.empty((count, count), dtype=bool)
    for start in range(0, count, BLOCK_ENTRIES):
        block = slice(start, start + BLOCK_ENTRIES)
        paired = variances[:, None] + variances[block] - 2 * (sketches @ sketches[block].T)
        paired_errors = np.sqrt(np.maximum(paired, 0))
        beats[:, block] = _beats(metric, values, errors, block, paired_errors, multiplier)
    best, worst = 1 + beats.sum(axis=0), count - beats.sum(axis=1)
    return list(zip(best.tolist(), worst.tolist(), strict=True))


def _beats(
    metric: Metric,
    values: Vector,
    errors: Vector,
    rivals: slice,
    paired_errors: Vector,
    multiplier: float,
) -> NDArray[np.bool_]:
    """Element [i, j] says whether entry i is really better than rival j."""
    if multiplier == inf:
        return np.zeros(paired_errors.shape, dtype=bool)
    losses = metric.sign * values
    beats: NDArray[np.bool_] = losses[rivals] - losses[:, None] > multiplier * paired_errors
    if metric.unbounded:
        # One wild prediction makes a score as uncertain as it is large, which the paired test
        # would call a tie. By Markov's inequality a mean loss is seldom 20 times its true value.
        shortfalls = losses - metric.sign * metric.perfect
        beats |= ERROR_RATE * shortfalls[rivals] > (shortfalls + multiplier * errors)[:, None]
    return beats


@lru_cache(maxsize=4)
def _random_signs(rows: int) -> NDArray[np.int8]:
    return np.random.default_rng(rows).choice(np.array([-1, 1], dtype=np.int8), rows)
