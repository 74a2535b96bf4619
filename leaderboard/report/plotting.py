"""The look that all plots share, and the quantile plot."""

import base64
import io
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Literal

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from grader.arrays import Matrix, Vector
from grader.diagnosis import Finding
from grader.diagnosis.quantiles import groups, profile
from grader.metrics import Metric
from leaderboard.report.slides import Picture
from leaderboard.report.wording import figure
from submissions.text import printable

# Okabe and Ito's palette. Lines differ in marker or dash as well, for print in grey.
BLUE, ORANGE, GREEN, RED = "#0072B2", "#E69F00", "#009E73", "#D55E00"
GREY, INK = "#8A919C", "#1A2029"
BY_LINES = ((BLUE, "v"), (ORANGE, "o"), (INK, "^"))
WIDTH_INCHES = 11.5
WIDEST_LINEAR_RATIO = 12

STYLE: dict[Any, Any] = {
    # Codenames and column names are text, whatever dollar signs they hold.
    "text.parse_math": False,
    "text.usetex": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "errorbar",
    "font.sans-serif": ["DejaVu Sans"],
    "font.size": 13,
    "legend.fontsize": 12,
    "legend.frameon": False,
    "legend.columnspacing": 1,
    "legend.handletextpad": 0.4,
    "legend.labelspacing": 0.2,
    "axes.titlesize": 14,
    "axes.titleweight": "bold",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#E8EBEF",
    "lines.linewidth": 2.2,
    "xtick.labelsize": 12,
    "ytick.labelsize": 12,
}


@contextmanager
def house_style() -> Iterator[None]:
    with matplotlib.rc_context(STYLE), warnings.catch_warnings():
        # The browser draws the text, in fonts that do have the glyph.
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        yield


def panels(
    columns: int = 1, rows: int = 1, height: float = 4.7, **options: Any
) -> tuple[Figure, list[Axes]]:
    drawing = Figure((WIDTH_INCHES, height), layout="constrained")
    return drawing, list(drawing.subplots(rows, columns, squeeze=False, **options).flat)


def picture(drawing: Figure, description: str) -> Picture:
    svg = io.BytesIO()
    drawing.savefig(
        svg, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type"))
    )
    content = svg.getvalue().replace(b"'DejaVu Sans'", b"'Segoe UI', Roboto, Helvetica, Arial")
    return Picture(f"data:image/svg+xml;base64,{base64.b64encode(content).decode()}", description)


def label(text: str, longest: int = 24) -> str:
    """Users' text, fit for an axis."""
    text = printable(text)
    return text if len(text) <= longest else f"{text[: longest - 1]}…"


def score_axis(axes: Axes, which: Literal["x", "y"], metric: Metric, scores: Any) -> None:
    """Label an axis of scores, and make it logarithmic where they differ widely."""
    axis = axes.xaxis if which == "x" else axes.yaxis
    set_scale = axes.set_xscale if which == "x" else axes.set_yscale
    scores = np.asarray(scores)
    title, typical = metric.title, np.median(scores)
    if metric.lower_is_better and typical > 0 and scores.max() > WIDEST_LINEAR_RATIO * scores.min():
        title += " (log scale)"
        if scores.min() > typical / 1000:
            set_scale("log")
            if scores.max() < 300 * scores.min():
                axis.set_major_locator(LogLocator(subs=(1, 3)))
        else:
            set_scale("symlog", linthresh=10 ** np.floor(np.log10(typical / 100)), linscale=0.5)
    elif scores.min() < -1:
        title += " (log scale below −1)"
        set_scale("symlog", linthresh=1)
    if title != metric.title:
        axis.set_major_formatter(FuncFormatter(lambda value, _: figure(value)))
        axis.set_minor_formatter(NullFormatter())
    axis.set_label_text(title)


def quantile_plot(axes: Axes, x: Vector, y: Vector, name: str, bins: int = 10) -> None:
    points = profile(x, y, bins)
    axes.errorbar(points.x, points.y, points.se, color=BLUE, marker="o", ms=5, elinewidth=1.2)
    axes.set_xlabel(label(name, 40))


def by_plot(axes: Axes, x: Matrix, y: Vector, pair: Sequence[int], names: Sequence[str]) -> None:
    """A line for each third of the pair's second feature, over a grey one for all rows."""
    along, by = pair
    overall = profile(x[:, along], y)
    axes.plot(overall.x, overall.y, color=GREY, lw=5, alpha=0.45, label="all rows")
    thirds, name = groups(x[:, by]), label(names[by], 12)
    for group, (colour, marker) in zip(thirds, BY_LINES, strict=False):
        points = profile(x[group.rows, along], y[group.rows])
        if group.low == group.high:
            span = f"{name} = {figure(group.low)}"
        elif group is thirds[0]:
            span = f"{name} ≤ {figure(group.high)}"
        else:
            span = f"{name} ≥ {figure(group.low)}" if group is thirds[-1] else "in between"
        axes.errorbar(
            points.x, points.y, points.se, color=colour, marker=marker, elinewidth=1, label=span
        )
    axes.set_xlabel(label(names[along]))
    # Under the axis, since lines that fan out leave no corner free.
    axes.legend(loc="upper center", bbox_to_anchor=(0.5, 0), borderaxespad=3.2, ncols=2)


def finding_plot(axes: Axes, x: Matrix, y: Vector, finding: Finding, names: Sequence[str]) -> None:
    if len(finding.features) > 1:
        by_plot(axes, x, y, finding.shape.features, names)
    else:
        [column] = finding.features
        quantile_plot(axes, x[:, column], y, label(names[column]), max(10, finding.shape.knots))
    short = [label(name, 28 // len(finding.features)) for name in names]
    axes.set_title(f"{finding.name(short)}: {figure(finding.gain.value)}")
