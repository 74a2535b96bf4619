"""The one lock that every change to a competition takes."""

from sqlalchemy import update
from sqlalchemy.orm import Session

from submissions.errors import NotFound
from submissions.models import Competition, Team


def lock(db: Session, competition: Competition, *teams: Team) -> None:
    """Wait for other writers, mark cached boards stale, and reload what may have changed."""
    db.flush()
    bump = (
        update(Competition)
        .where(Competition.id == competition.id)
        .values(revision=Competition.revision + 1)
        .returning(Competition.revision)
    )
    revision = db.connection().scalar(bump)
    if revision is None:
        raise NotFound("This competition has been deleted.")
    db.refresh(competition)
    for team in teams:
        if db.get(Team, team.id, populate_existing=True) is None:
            raise NotFound("That team has just merged into another. Try again.")
