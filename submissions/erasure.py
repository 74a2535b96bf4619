"""Erases one student."""

from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from grader.errors import Refusal
from submissions.audit import Actor, record
from submissions.blobs import delete_unused_blobs
from submissions.competitions import competitions_of
from submissions.locking import lock
from submissions.models import Member, ReportPage, Submission
from submissions.teams import team_of


def erase_student(db: Session, member: Member, by: Actor) -> None:
    """A team of one goes with all its uploads.

    A shared team keeps the predictions that the student sent, because its grade rests on them.
    Their code, notes and file names go.
    """
    if member.is_staff:
        raise Refusal("Only students can be erased. Remove staff on the course's page.")
    for competition in competitions_of(db, [member.course_id]):
        lock(db, competition)
        db.execute(delete(ReportPage).filter_by(competition_id=competition.id))
        team = team_of(db, competition, member)
        if team and team.members == [member]:
            db.delete(team)
    db.flush()
    sent = select(Submission.id).filter_by(sender_id=member.id)
    db.execute(
        update(Submission)
        .where(Submission.id.in_(sent))
        .values(filename="erased", note="", code_filename=None, code_sha256=None)
    )
    record(db, by, member.course, "Erased a student")
    db.delete(member)
    delete_unused_blobs(db)
