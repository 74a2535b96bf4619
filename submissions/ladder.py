"""Ladder feedback: decides which scores a team is shown."""

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from grader.comparison import climbs_ladder
from submissions.answer_keys import answer_key
from submissions.blobs import load_vector
from submissions.models import Competition, Result, Submission, Team


def climb(db: Session, competition: Competition, version_id: int, team_id: int) -> None:
    """Decide the team's undecided results, in the order they came."""
    if competition.settings.feedback != "ladder":
        return
    side = answer_key(db, competition, version_id).public
    rungs = db.execute(
        select(Result, Submission.predictions_sha256)
        .join(Submission)
        .where(Submission.team_id == team_id, ~Submission.voided, Result.version_id == version_id)
        .where(Result.problem.is_(None), Result.released.is_not(False))
        .order_by(Submission.id)
        .execution_options(populate_existing=True)
    )
    best_sha256, best_loss = None, 0.0
    for result, sha256 in rungs.all():
        loss = side.metric.sign * (result.public_score or 0.0)
        improves = best_sha256 is None or loss < best_loss
        if result.released is None:
            result.released = best_sha256 is None or (
                improves
                and climbs_ladder(
                    side.metric,
                    side.score(load_vector(db, sha256)),
                    side.score(load_vector(db, best_sha256)),
                )
            )
        if result.released and improves:
            best_sha256, best_loss = sha256, loss
    db.flush()


def climb_all(db: Session, competition: Competition, version_id: int) -> None:
    if competition.settings.feedback != "ladder":
        return
    undecided = (
        select(Submission.team_id)
        .join(Result)
        .where(Result.version_id == version_id, Result.released.is_(None), ~Submission.voided)
    )
    for team_id in db.scalars(undecided.distinct()).all():
        climb(db, competition, version_id, team_id)


def reconsider(db: Session, competition: Competition, team: Team) -> None:
    """Judge withheld scores again, after the upload that they failed to beat was voided."""
    teams_uploads = select(Submission.id).where(Submission.team_id == team.id)
    db.execute(
        update(Result)
        .where(Result.version_id == competition.version_id, Result.released.is_(False))
        .where(Result.submission_id.in_(teams_uploads))
        .values(released=None)
    )
    climb(db, competition, competition.version_id, team.id)
