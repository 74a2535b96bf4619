"""The one lock that every change to a competition takes."""

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from submissions.errors import NotFound
from submissions.models import Competition, Course, Team


def lock(db: Session, competition: Competition, *teams: Team) -> None:
    """Wait for other writers, mark cached boards stale, and reload what may have changed."""
    db.flush()
    # On PostgreSQL, taking the course's row first rules out a deadlock with `lock_course`.
    its_course = (
        select(Course.id).filter_by(id=competition.course_id).with_for_update(key_share=True)
    ).scalar_subquery()
    bump = (
        update(Competition)
        .where(Competition.id == competition.id, Competition.course_id == its_course)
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
