"""Scores all of a competition's stored files afresh, for a regrade or a check."""

from collections import defaultdict
from typing import Any

from sqlalchemy import exists, select
from sqlalchemy.orm import Session

from grader.progress import Track
from hidden_data.split import AnswerKey
from submissions.answer_keys import result_values
from submissions.blobs import stream_vectors
from submissions.models import Competition, Result, Submission, Team

COMPARED = ("public_score", "public_se", "final_score", "final_se")

Results = dict[int, dict[str, Any]]


def stored_results(db: Session, version_id: int) -> Results:
    stored = select(Result.submission_id, *(getattr(Result, name) for name in COMPARED))
    rows = db.connection().execute(stored.filter_by(version_id=version_id))
    return {id_: dict(zip(COMPARED, figures, strict=True)) for id_, *figures in rows}


def uploads_by_hash(
    db: Session, competition: Competition, lacking_version: int | None = None
) -> dict[str, list[int]]:
    """Submission ids by the hash of their predictions, oldest first."""
    uploads = select(Submission.predictions_sha256, Submission.id).join(Team)
    uploads = uploads.where(Team.competition_id == competition.id).order_by(Submission.id)
    if lacking_version:
        has_result = exists().where(
            Result.submission_id == Submission.id, Result.version_id == lacking_version
        )
        uploads = uploads.where(~has_result)
    by_hash = defaultdict(list)
    for sha256, submission_id in db.execute(uploads):
        by_hash[sha256].append(submission_id)
    return by_hash


def rescore(
    db: Session,
    competition: Competition,
    key: AnswerKey,
    uploads: dict[str, list[int]],
    track: Track,
) -> Results:
    results: Results = {}
    vectors = stream_vectors(db, uploads, competition.test_rows)
    for sha256, predictions in track(vectors, "Rescoring", len(uploads)):
        results |= dict.fromkeys(uploads[sha256], result_values(key, predictions))
    return results
