"""The tables. A change here needs a migration; see docs/architecture.md."""

from submissions.models.base import Base, Blob, InstanceValue
from submissions.models.competitions import (
    AuditEvent,
    Checkpoint,
    Competition,
    Download,
    ScoringVersion,
    StoredDataset,
)
from submissions.models.grading import Author, GradeOverride, GradingPolicy
from submissions.models.people import ApiToken, Course, Guess, Member, SignInLink
from submissions.models.reports import ReportBuilder, ReportPage
from submissions.models.uploads import (
    CarriedAttempt,
    CheckpointEntry,
    RefusedUpload,
    Result,
    Seat,
    Submission,
    Team,
)

__all__ = [
    "ApiToken",
    "AuditEvent",
    "Author",
    "Base",
    "Blob",
    "CarriedAttempt",
    "Checkpoint",
    "CheckpointEntry",
    "Competition",
    "Course",
    "Download",
    "GradeOverride",
    "GradingPolicy",
    "Guess",
    "InstanceValue",
    "Member",
    "RefusedUpload",
    "ReportBuilder",
    "ReportPage",
    "Result",
    "ScoringVersion",
    "Seat",
    "SignInLink",
    "StoredDataset",
    "Submission",
    "Team",
]
