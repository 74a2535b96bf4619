"""Which of a team's uploads counts: its pick, or else the one that the rule chooses."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, ScalarSelect, Select, SQLColumnExpression, case, select, true
from sqlalchemy.orm import Session, aliased

from grader.errors import Refusal
from grader.metrics import Metric
from submissions.limits import check_open
from submissions.locking import lock
from submissions.models import CheckpointEntry, Competition, Result, Submission, Team
from submissions.teams import upload_of


@dataclass(frozen=True)
class Scope:
    """Which uploads may count, and on which scores."""

    version_id: int
    final: bool = False
    """Choose among several picks by their private scores, not their public ones."""
    released_only: bool = False
    checkpoint_id: int | None = None
    until: datetime | None = None


@dataclass(frozen=True, slots=True)
class Counted:
    team_id: int
    codename: str
    is_reference: bool
    hidden: bool
    submission_id: int
    predictions_sha256: str


def counted_uploads(
    db: Session, competition: Competition, metric: Metric, scope: Scope
) -> list[Counted]:
    """One for each team that has any, earliest first."""
    upload = aliased(Submission)
    rows = db.execute(
        select(Team.id, Team.codename, Team.is_reference, Team.hidden)
        .add_columns(upload.id, upload.predictions_sha256)
        .join(upload, upload.id == _counted_id(competition, metric, scope))
        .where(Team.competition_id == competition.id, ~Team.disqualified)
        .order_by(upload.received_at, upload.id)
    )
    return [Counted(*row) for row in rows]


def counted_id_of(
    db: Session, competition: Competition, metric: Metric, scope: Scope, team: Team
) -> int | None:
    counted = select(Team.id, _counted_id(competition, metric, scope)).where(Team.id == team.id)
    return db.execute(counted).one()[1]


def picks_of(db: Session, competition: Competition, team: Team) -> Sequence[int]:
    return db.scalars(_picks(competition, team.id)).all()


def set_pick(
    db: Session,
    competition: Competition,
    team: Team,
    submission_id: int,
    picked: bool,
    now: datetime,
) -> None:
    lock(db, competition, team)
    check_open(competition, team, now)
    submission = upload_of(db, team, submission_id)
    allowed = competition.settings.max_picks
    if picked and submission.voided:
        raise Refusal("Staff have voided that upload, so it cannot count.")
    kept = [each for each in picks_of(db, competition, team) if each != submission.id]
    if picked and allowed == 1:
        kept = []
    if picked and len(kept) >= allowed:
        raise Refusal(
            f"You may pick {allowed} uploads. Drop one first."
            if allowed
            else "This competition does not let teams pick."
        )
    for each in db.scalars(select(Submission).filter_by(team_id=team.id, picked=True)).all():
        each.picked = each.id in kept
    submission.picked = picked


def _picks(competition: Competition, team_id: int | SQLColumnExpression[int]) -> Select[int]:
    """If staff lower the number of picks, a team's latest ones stand."""
    pick = aliased(Submission)
    return (
        select(pick.id)
        .where(pick.team_id == team_id, pick.picked, ~pick.voided)
        .order_by(pick.id.desc())
        .limit(competition.settings.max_picks)
        .correlate_except(pick)
    )


def _counted_id(competition: Competition, metric: Metric, scope: Scope) -> ScalarSelect[int]:
    settings = competition.settings
    is_pick = case(
        (Submission.picked, Submission.id.in_(_picks(competition, Submission.team_id))), else_=False
    )
    pick_score = Result.final_score if scope.final else Result.public_score
    order: list[ColumnElement[Any]] = [
        is_pick.desc(),
        case((is_pick, metric.sign * pick_score), else_=0),
    ]
    if settings.latest_counts:
        order += [Submission.received_at.desc(), Submission.id.desc()]
    else:
        # Marking a withheld upload as the best would tell the team its score.
        is_shown = Result.released.is_(True) if settings.feedback == "ladder" else true()
        order += [
            case((is_shown, 0), else_=1),
            case((is_shown, metric.sign * Result.public_score), else_=-Submission.id),
            Submission.received_at.asc(),
            Submission.id.asc(),
        ]
    uploads = (
        select(Submission.id)
        .join(Result)
        .where(Submission.team_id == Team.id, ~Submission.voided)
        .where(Result.version_id == scope.version_id, Result.problem.is_(None))
    )
    if scope.released_only:
        uploads = uploads.where(Result.released.is_(True))
    if scope.until:
        uploads = uploads.where(Team.is_reference | (Submission.received_at <= scope.until))
    if scope.checkpoint_id:
        frozen = select(CheckpointEntry.submission_id).filter_by(checkpoint_id=scope.checkpoint_id)
        uploads = uploads.where(Team.is_reference | Submission.id.in_(frozen))
    return uploads.order_by(*order).limit(1).correlate(Team).scalar_subquery()
