"""Sets a competition up, for the `new` command and for the browser."""

from dataclasses import dataclass

from sqlalchemy.orm import Session

from grader.errors import UnusableFile
from grader.metrics import Metric, metric_named
from grader.progress import Track, silently
from hidden_data.dataset import Dataset, Training
from hidden_data.ladder import default_references
from hidden_data.sources import Source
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


def propose(
    db: Session,
    slug: str,
    settings: Settings,
    source: Source,
    metric_name: str,
    public_fraction: float,
    split_seed: int | None,
    with_references: bool,
) -> Proposal:
    """Make or read the data, after the checks that cost nothing."""
    check_slug(db, slug)
    settings.check()
    dataset = source.dataset(metric_named(metric_name))
    return Proposal(
        slug, settings, dataset, metric_name, public_fraction, split_seed, with_references
    )


def set_up(
    db: Session, course: Course, proposal: Proposal, by: Actor, track: Track = silently
) -> Competition:
    check_slug(db, proposal.slug)
    dataset, metric = proposal.dataset, metric_named(proposal.metric_name)
    key = draw_key(dataset, metric, proposal.public_fraction, proposal.split_seed)
    check_settings(proposal.settings, key)
    if dataset.training and proposal.with_references:
        _check_training_labels(dataset.training, metric)
    # Fitting takes seconds, so it comes before the first write and its lock.
    references = default_references(dataset, metric, track) if proposal.with_references else []
    competition = create_competition(db, course, proposal.slug, proposal.settings, dataset, key, by)
    for reference in references:
        add_reference(db, competition, reference, by)
    return competition


def _check_training_labels(training: Training, metric: Metric) -> None:
    try:
        metric.check_labels(training.y_train)
    except UnusableFile as problem:
        raise UnusableFile(f"Among the training rows: {problem}") from problem
