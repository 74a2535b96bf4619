"""Sets a competition up, for the `new` command and for the browser."""

from dataclasses import dataclass

from sqlalchemy.orm import Session

from grader.metrics import metric_named
from grader.progress import Track, silently
from hidden_data.dataset import Dataset
from hidden_data.ladder import default_references
from submissions.audit import Actor
from submissions.competitions import (
    PUBLIC_FRACTION,
    check_settings,
    check_slug,
    create_competition,
    draw_key,
)
from submissions.models import Competition, Course
from submissions.references import add_reference
from submissions.settings import Settings


@dataclass(frozen=True)
class Proposal:
    slug: str
    settings: Settings
    dataset: Dataset
    metric_name: str = "mse"
    public_fraction: float = PUBLIC_FRACTION
    split_seed: int | None = None
    with_references: bool = True


def set_up(
    db: Session, course: Course, proposal: Proposal, by: Actor, track: Track = silently
) -> Competition:
    check_slug(db, proposal.slug)
    dataset, metric = proposal.dataset, metric_named(proposal.metric_name)
    key = draw_key(dataset, metric, proposal.public_fraction, proposal.split_seed)
    check_settings(proposal.settings, key)
    # Fitting takes seconds, so it comes before the first write and its lock.
    references = default_references(dataset, metric, track) if proposal.with_references else []
    competition = create_competition(db, course, proposal.slug, proposal.settings, dataset, key, by)
    for reference in references:
        add_reference(db, competition, reference, by)
    return competition
