"""Boards at full precision, for staff. What students get is in `student_board`."""

from dataclasses import replace
from threading import Condition, Lock

from cachetools import LRUCache, cached
from sqlalchemy.orm import Session

from grader.arrays import Vector
from grader.comparison import Summary, summarise
from grader.errors import UnusableFile
from grader.metrics import Score, metric_named
from grader.precision import Estimate
from grader.ranking import Board, Entry, rank
from hidden_data.split import Side, Split
from submissions.answer_keys import answer_key
from submissions.blobs import load_vector, stream_vectors
from submissions.counting import Scope, counted_uploads
from submissions.models import Competition, Submission

Measured = tuple[Summary, dict[str, Estimate]]


def staff_board(
    db: Session, competition: Competition, split: Split = "public", version_id: int | None = None
) -> Board:
    """The uploads that count, under the version in force or a regrade's draft."""
    scope = Scope(version_id or competition.version_id, final=split != "public")
    return board_for(db, competition, split, scope, with_hidden=True)


def with_moves(final: Board, public: Board) -> Board:
    before = {entry.team_id: entry.rank for entry in public.teams}
    return replace(
        final,
        entries=[
            replace(entry, moved=was - entry.rank)
            if entry.rank and (was := before.get(entry.team_id))
            else entry
            for entry in final.entries
        ],
    )


def score_upload(db: Session, side: Side, submission_id: int) -> Score:
    return side.score(load_vector(db, db.get_one(Submission, submission_id).predictions_sha256))


@cached(
    LRUCache(32),
    key=lambda db, competition, *rest, with_hidden: (
        (competition.uid, competition.revision, *rest, with_hidden)
    ),
    condition=Condition(),
)
def board_for(
    db: Session, competition: Competition, split: Split, scope: Scope, *, with_hidden: bool
) -> Board:
    """Computed once for each revision. Commit first: a rolled-back revision number is reused."""
    side = answer_key(db, competition, scope.version_id).side(split)
    counted = counted_uploads(db, competition, side.metric, scope)
    counted = [each for each in counted if with_hidden or not each.hidden]
    others = tuple(name for name in competition.settings.other_metrics if name != side.metric.name)

    remembered = _last_measured(competition.uid, split, scope, others)
    wanted = {each.predictions_sha256 for each in counted}
    measured = {sha256: known for sha256, known in remembered[0].items() if sha256 in wanted}
    for sha256, predictions in stream_vectors(db, wanted - set(measured), competition.test_rows):
        measured[sha256] = _measure(side, predictions, others)
    remembered[0] = measured

    contenders = []
    for each in counted:
        summary, beside = measured[each.predictions_sha256]
        entry = Entry(
            name=each.codename,
            kind="reference" if each.is_reference else "team",
            score=summary.estimate,
            beside=beside,
            team_id=each.team_id,
            submission_id=each.submission_id,
        )
        contenders.append((entry, summary))
    return rank(side.metric, contenders)


@cached(LRUCache(8), lock=Lock())
def _last_measured(*board_identity: object) -> list[dict[str, Measured]]:
    """A slot for a board's last measurements, so that after an upload only one file is read."""
    return [{}]


def _measure(side: Side, predictions: Vector, other_metrics: tuple[str, ...]) -> Measured:
    beside = {}
    for other in map(metric_named, other_metrics):
        try:
            other.check_predictions(predictions)
        except UnusableFile:
            continue
        score = side.score(predictions, other)
        beside[other.name] = Estimate(score.value, score.se)
    return summarise(side.score(predictions)), beside
