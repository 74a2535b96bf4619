"""Who won, who moved between the public and the private rows, and how the class got there."""

from collections.abc import Iterator
from datetime import datetime
from zoneinfo import ZoneInfo

import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from sqlalchemy import select

from grader.comparison import compare
from grader.ranking import Board, Entry
from leaderboard.drawing import board_table
from leaderboard.phrases import counted, ordinal
from leaderboard.report.material import Material
from leaderboard.report.plotting import (
    BLUE,
    GREY,
    ORANGE,
    label,
    panels,
    picture,
    score_axis,
)
from leaderboard.report.slides import Slide
from leaderboard.report.wording import figure, listed, quoted
from submissions.clock import zone_named
from submissions.models import Result, Submission, Team

TEAMS_ON_THE_SLIDE = 10
MOMENTS = 300


def slides(material: Material) -> Iterator[Slide]:
    if not material.shown:
        yield Slide("No team has an upload that counts")
        return
    yield _result(material)
    if material.key.private and len(material.shown) > 1:
        yield _moves(material)
    yield from _progress(material)


def appendix(material: Material) -> Iterator[Slide]:
    if rest := material.shown[TEAMS_ON_THE_SLIDE:]:
        table = str(board_table(Board(material.metric, rest).rounded()))
        # A second table needs its own id and label. Users' quotation marks are escaped.
        table = table.replace('id="guides"', 'id="rest"').replace('"#guides"', '"#rest"')
        table = table.replace('aria-label="Ranking"', 'aria-label="The rest of the ranking"')
        yield Slide(f"{counted(len(rest), 'more team')}", board=Markup(table))


def _result(material: Material) -> Slide:
    winner, *others = material.shown
    metric, sentences = material.metric, []
    equals = [team for team in material.shown if team.rank == 1]
    verb = "shared first place" if len(equals) > 1 else "won"
    if len(material.final.teams) == 1:
        verb = "was the only team"
    if len(equals) == 1 and others:
        result = compare(metric, material.score(winner), material.score(others[0]))
        meaning = "a real lead" if result.verdict == "better" else "which could be luck"
        # The table allows for the number of teams, and the sentence must not contradict it.
        if result.verdict == "better" and others[0].could_be_first:
            meaning = "which could be luck among this many teams"
        sentences.append(f"It is ahead of {quoted(others[0])} by {result.gain}, {meaning}.")
    contenders = sum(team.could_be_first for team in material.final.teams)
    if contenders > 1:
        sentences.append(f"On endless test data, any of {contenders} teams could come first.")
    if len(material.shown) < len(material.final.teams):
        sentences.append(f"Only the top {material.competition.settings.board_top} are shown.")
    top = material.shown[:TEAMS_ON_THE_SLIDE]
    # The references have a section of their own. Here they only have room among few teams.
    beside = material.final.references[: max(TEAMS_ON_THE_SLIDE + 1 - len(top), 1)]
    entries = [entry for entry in material.final.entries if entry in top or entry in beside]
    return Slide(
        f"{listed(map(quoted, equals))} {verb}, with {metric.title} {winner.score}",
        sentences,
        board=board_table(Board(metric, entries).rounded()),
        method="“Could be” is a 95% range for the rank, from comparing teams row by row. "
        "Bars reach one standard error each way.",
    )


def _moves(material: Material) -> Slide:
    public = {team.team_id: team for team in material.public.teams}
    pairs = [(public[team.team_id], team) for team in material.shown]
    drawing, (ranks, scores) = panels(2)
    before, after = (np.array([pair[side].rank for pair in pairs]) for side in (0, 1))
    size = 70 if len(pairs) < 40 else 18
    ranks.axline((1, 1), slope=1, color=GREY, ls="--", lw=1)
    ranks.scatter(before, after, s=size, color=BLUE)
    ranks.set(xlabel="public rank", ylabel="private rank", title="Above the line, a team rose")
    for axis in (ranks.xaxis, ranks.yaxis):
        axis.set_major_locator(MaxNLocator(integer=True))
    ranks.set(xlim=(1.03 * before.max() + 0.5, 0.1), ylim=(1.03 * after.max() + 0.5, 0.1))

    was, became = (np.array([pair[side].score.value for pair in pairs]) for side in (0, 1))
    both = np.sort(np.concatenate([was, became]))
    scores.plot(both, both, color=GREY, ls="--", lw=1)
    scores.scatter(was, became, s=size, color=BLUE)
    score_axis(scores, "x", material.metric, both)
    score_axis(scores, "y", material.metric, both)
    scores.set(
        xlabel=f"public {scores.get_xlabel()}",
        ylabel=f"private {scores.get_ylabel()}",
        title="The same teams, by score",
    )

    everyone = material.final.teams
    movers = sum(bool(team.moved) for team in everyone)
    sentences = [
        _move(verb, team)
        for verb, team, direction in (
            ("rose most", max(material.shown, key=lambda team: team.moved or 0), 1),
            ("fell most", min(material.shown, key=lambda team: team.moved or 0), -1),
        )
        if direction * (team.moved or 0) > 0
    ]
    worse = sum(
        material.metric.sign * (team.score.value - public[team.team_id].score.value) > 0
        for team in everyone
    )
    sentences.append(
        f"{worse or 'None'} of {len(everyone)} scored worse than in public. "
        "An easy or a hard draw of rows moves all teams together."
    )
    return Slide(
        f"{movers} of {len(everyone)} teams changed places on the private rows"
        if movers
        else "The private rows confirmed the public order",
        sentences,
        picture(drawing, "Private against public ranks, and private against public scores"),
    )


def _move(verb: str, team: Entry) -> str:
    rank = team.rank or 0
    return f"{quoted(team)} {verb}, from {ordinal(rank + (team.moved or 0))} to {ordinal(rank)}."


def _progress(material: Material) -> Iterator[Slide]:
    uploads = _uploads(material)
    if len({moment for moment, _, _ in uploads}) < 2:
        return
    metric, zone = material.metric, zone_named(material.competition.settings.timezone)
    drawn = set(np.linspace(0, len(uploads) - 1, MOMENTS).round().astype(int))
    losses: dict[int, float] = {}
    times, best, median = [], [], []
    for index, (moment, team_id, score) in enumerate(uploads):
        losses[team_id] = min(metric.sign * score, losses.get(team_id, np.inf))
        if index in drawn:
            times.append(moment.timestamp())
            best.append(metric.sign * min(losses.values()))
            median.append(metric.sign * float(np.median(list(losses.values()))))

    drawing, (scores, counts) = panels(2, width_ratios=(5, 2))
    scores.step(times, best, where="post", color=BLUE, lw=3, label="best team")
    if len(losses) > 2:
        scores.step(times, median, where="post", color=ORANGE, ls="--", label="median team")
    ends = material.public.references[:1] + material.public.references[1:][-1:]
    for reference, dashes in zip(ends, (":", "-."), strict=False):
        name = f"reference: {label(reference.name)}"
        scores.axhline(reference.score.value, color=GREY, ls=dashes, lw=1.6, label=name)
    score_axis(scores, "y", metric, [*best, *median, *(each.score.value for each in ends)])
    scores.set_ylabel(f"best public {scores.get_ylabel()}")
    drawing.legend(loc="outside upper left", ncols=4)
    counts.hist([moment.timestamp() for moment, _, _ in uploads], bins=24, color=BLUE)
    counts.set_ylabel("uploads")
    counts.yaxis.set_major_locator(MaxNLocator(integer=True))
    _time_axis(scores, times[0], times[-1], zone, ticks=6)
    _time_axis(counts, times[0], times[-1], zone, ticks=3)

    first: dict[int, float] = {}
    for _, team_id, score in uploads:
        first.setdefault(team_id, metric.sign * score)
    improved = sum(losses[team_id] < loss for team_id, loss in first.items())
    yield Slide(
        f"In {len(uploads):,} uploads, the best public {metric.title} "
        + (
            f"went from {figure(best[0])} to {figure(best[-1])}"
            if best[0] != best[-1]
            else f"stayed at {figure(best[0])}"
        ),
        [f"{improved} of {len(first):,} teams improved on their first upload."] * (len(first) > 1),
        picture(drawing, "The best and the median public score over time, and when uploads came"),
    )


def _time_axis(axes: Axes, start: float, end: float, zone: ZoneInfo, ticks: int) -> None:
    days = (end - start) / 86_400
    form = "%d %b" if days > ticks else "%a %H:%M" if days > 0.01 else "%H:%M:%S"
    places = np.linspace(start, end, ticks)
    distinct = {f"{datetime.fromtimestamp(each, zone):{form}}": each for each in places}
    axes.set_xticks(list(distinct.values()), list(distinct))
    axes.set_xlabel(f"time ({zone.key})")


def _uploads(material: Material) -> list[tuple[datetime, int, float]]:
    rows = material.db.execute(
        select(Submission.received_at, Submission.team_id, Result.public_score)
        .join(Result)
        .join(Team)
        .where(Result.version_id == material.competition.version_id)
        .where(~Submission.voided, ~Team.is_reference, ~Team.disqualified)
        .order_by(Submission.received_at, Submission.id)
    )
    return [(moment, team_id, score) for moment, team_id, score in rows if score is not None]
