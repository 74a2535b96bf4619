"""Stores files that staff collected elsewhere. No deadline or limit applies to them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime

from sqlalchemy import select
from sqlalchemy.orm import Session

from grader.batch import FoundFile, RefusedFile
from grader.errors import Refusal
from grader.progress import Track, silently
from hidden_data.imported import NamedFile
from submissions.audit import Actor, record
from submissions.blobs import sha256_of
from submissions.intake import Upload, check_file, same_file, store
from submissions.locking import lock
from submissions.models import Competition, Team
from submissions.teams import create_team, find_team
from submissions.text import folded, printable


@dataclass
class ImportReport:
    imported: int = 0
    already_there: int = 0
    refused: list[RefusedFile] = field(default_factory=list)


def import_files(
    db: Session,
    competition: Competition,
    files: Sequence[FoundFile],
    by: Actor,
    track: Track = silently,
) -> ImportReport:
    """Commits each file, so that a long import never keeps students waiting."""
    report = ImportReport()
    latest: dict[str, datetime] = {}
    for file in track(files, "Importing", len(files)):
        # A team's files are successive in path order, whatever their times on disk.
        name = folded(file.team_name)
        latest[name] = max(file.modified, latest.get(name, file.modified))
        try:
            is_new = _import_one(db, competition, file, latest[name])
        except Refusal as refusal:
            db.rollback()
            report.refused.append(RefusedFile(str(file.path), str(refusal)))
            continue
        db.commit()
        report.imported += is_new
        report.already_there += not is_new
    record(db, by, competition, f"Imported {report.imported} files")
    return report


def _import_one(db: Session, competition: Competition, file: FoundFile, at: datetime) -> bool:
    content = file.read()
    predictions = check_file(db, competition, content)
    lock(db, competition)
    team = _team_for(db, competition, file)
    if same_file(db, team, sha256_of(content)):
        return False
    upload = Upload(NamedFile(file.path.name, content), at)
    store(db, competition, team, upload, predictions, "import")
    return True


def _team_for(db: Session, competition: Competition, file: FoundFile) -> Team:
    source = printable(folded(file.team_name))
    imported = select(Team).filter_by(competition_id=competition.id, is_reference=False)
    team = db.scalar(imported.filter_by(source=source))
    if team is None and file.codename:
        team = find_team(db, competition, file.codename)
    if team is None or team.is_reference:
        # Any other file name may hold a student's name or id, which must not be published.
        team = create_team(db, competition, None if team else file.codename)
        team.source = source
    return team
