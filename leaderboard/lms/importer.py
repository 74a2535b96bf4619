"""One way from paths to a report, for the `import` command and the staff's page."""

from collections.abc import Iterable
from pathlib import Path

from sqlalchemy.orm import Session

from grader.batch import FoundFile, RefusedFile
from grader.progress import Track, silently
from hidden_data.imported import NamedFile
from leaderboard.lms.downloads import batch_in
from leaderboard.lms.roster import read_roster
from leaderboard.phrases import counted
from submissions.audit import Actor
from submissions.importing.report import ImportReport
from submissions.importing.run import import_files
from submissions.models import Competition, Course
from submissions.roster import import_roster


def import_paths(
    db: Session,
    competition: Competition,
    paths: Iterable[Path | FoundFile],
    roster: NamedFile | None,
    by: Actor,
    track: Track = silently,
) -> ImportReport:
    """A roster goes in first, so that submitters are matched to it and the missing are known."""
    with batch_in(paths) as batch:
        skipped = []
        if roster:
            course = db.get_one(Course, competition.course_id)
            loaded = import_roster(db, course, read_roster(roster.content), by)
            db.commit()
            skipped = [RefusedFile(roster.name, str(row)) for row in loaded.skipped if row.is_fault]
            batch.notes += [
                f"{member.name_and_email} is not on the roster, and is now shut out."
                for member in loaded.not_on_roster
            ]
        report = import_files(db, competition, batch, by, track)
    report.refused[:0] = skipped
    return report


def summary_of(report: ImportReport) -> str:
    return (
        f"Imported {counted(report.imported, 'file')}; {report.already_there:,} already there, "
        f"{len(report.refused):,} refused, {counted(len(report.missing), 'student')} missing."
    )
