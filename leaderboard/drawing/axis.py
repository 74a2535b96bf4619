"""An axis for scores that stays readable when they run from 10 down to 1e-28.

It measures the distance from a perfect score, so better is always towards 0%. When distances
differ widely it is logarithmic, and long empty stretches are cut out.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import ceil, floor, log10

from grader.metrics import Metric
from grader.precision import Estimate

WIDEST_LINEAR_RATIO = 12
LONGEST_EMPTY_DECADES = 1.3
CUT_DECADES = 0.3
PADDING_DECADES = 0.12
TICK_SPACING_PERCENT = 12


@dataclass(frozen=True)
class Tick:
    at: float
    label: str


class Axis:
    def __init__(self, metric: Metric, scores: Sequence[Estimate]) -> None:
        self._metric = metric
        shortfalls = [metric.shortfall(score.value) for score in scores] or [0.0]
        positive = [each for each in shortfalls if each > 0]
        self.is_logarithmic = bool(positive) and max(positive) > WIDEST_LINEAR_RATIO * min(positive)
        # A perfect score has no logarithm, so it goes beyond a cut.
        self._zero = log10(min(positive)) - 3 if self.is_logarithmic else 0.0
        spans = sorted(self._span(score) for score in scores) or [(0.0, 1.0)]
        self._stretches = self._log_stretches(spans) if self.is_logarithmic else _padded(spans)
        self._length = sum(end - start for start, end in self._stretches)
        self._length += CUT_DECADES * (len(self._stretches) - 1)

    def at(self, value: float) -> float:
        """Where a score lies, in percent."""
        return self._percent(self._scaled(self._metric.shortfall(value)))

    def bar(self, score: Estimate) -> tuple[float, float]:
        """The ends of one standard error each way."""
        low, high = self._span(score)
        return self._percent(low), self._percent(high)

    def cuts(self) -> list[float]:
        half = 50 * CUT_DECADES / self._length
        return [round(self._percent(end) + half, 2) for _, end in self._stretches[:-1]]

    def ticks(self) -> list[Tick]:
        ticks: list[Tick] = []
        for shortfall in self._round_shortfalls():
            at = self._percent(self._scaled(shortfall))
            if all(abs(at - tick.at) >= TICK_SPACING_PERCENT for tick in ticks):
                value = self._metric.perfect + self._metric.sign * shortfall
                ticks.append(Tick(at, f"{value:.6g}".replace("e-0", "e-").replace("e+", "e")))
        return sorted(ticks, key=lambda tick: tick.at)

    def _scaled(self, shortfall: float) -> float:
        if not self.is_logarithmic:
            return shortfall
        return log10(shortfall) if shortfall > 0 else self._zero

    def _span(self, score: Estimate) -> tuple[float, float]:
        shortfall = max(self._metric.shortfall(score.value), 0)
        least = shortfall / 4 if self.is_logarithmic else 0
        return self._scaled(max(shortfall - score.se, least)), self._scaled(shortfall + score.se)

    def _percent(self, scaled: float) -> float:
        before = 0.0
        for start, end in self._stretches:
            if scaled <= end:
                return round(100 * (before + max(scaled - start, 0)) / self._length, 2)
            before += end - start + CUT_DECADES
        return 100.0

    @staticmethod
    def _log_stretches(spans: list[tuple[float, float]]) -> list[tuple[float, float]]:
        merged = [spans[0]]
        for low, high in spans[1:]:
            if low - merged[-1][1] > LONGEST_EMPTY_DECADES:
                merged.append((low, high))
            else:
                merged[-1] = (merged[-1][0], max(high, merged[-1][1]))
        return [(low - PADDING_DECADES, high + PADDING_DECADES) for low, high in merged]

    def _round_shortfalls(self) -> Iterator[float]:
        """Candidates for ticks, the roundest first."""
        if not self.is_logarithmic:
            start, end = self._stretches[0]
            unit = 10.0 ** floor(log10((end - start) / 7))
            step = next(unit * each for each in (1, 2, 5, 10) if unit * each >= (end - start) / 7)
            yield from (step * i for i in range(max(0, ceil(start / step)), floor(end / step) + 1))
            return
        if self._stretches[0][0] < self._zero:
            yield 0.0
        for leading in (1, 3, 2, 5, 7):
            for start, end in self._stretches:
                for power in range(floor(start), ceil(end)):
                    if max(start, self._zero + 1) <= power + log10(leading) <= end:
                        yield float(f"{leading}e{power}")


def _padded(spans: list[tuple[float, float]]) -> list[tuple[float, float]]:
    low, high = spans[0][0], max(end for _, end in spans)
    padding = max(0.05 * (high - low), 1e-4 * high) or 0.5
    return [(low - padding, high + padding)]
