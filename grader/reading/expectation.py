"""What a prediction file is checked against."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Expectation:
    """Only facts that students already have, so that no message can leak a test label."""

    rows: int
    ids: Sequence[str] | None = None
    """The test rows' ids in order, when the competition has ids."""
    training_rows: int | None = None
    feature_count: int | None = None
    training_range: tuple[float, float] | None = None
    """The smallest and the largest training label."""
