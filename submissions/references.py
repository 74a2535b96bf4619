"""Puts reference solutions on a board. They go through the same grader as any upload."""

from sqlalchemy.orm import Session

from grader.arrays import to_npy
from hidden_data.imported import NamedFile
from hidden_data.ladder import Reference
from submissions.audit import Actor
from submissions.intake import Upload, check_file, store
from submissions.models import Competition, Team
from submissions.teams import create_team


def add_reference(db: Session, competition: Competition, reference: Reference, by: Actor) -> Team:
    file = NamedFile("reference.npy", to_npy(reference.predictions))
    predictions = check_file(db, competition, file.content)
    team = create_team(db, competition, reference.name)
    team.is_reference, team.source, team.hidden = True, reference.model, reference.hidden
    store(db, competition, team, Upload(file, by.now), predictions, "reference")
    return team
