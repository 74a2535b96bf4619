"""Reads one prediction file."""

from dataclasses import dataclass

from grader.arrays import Vector
from grader.errors import UnusableFile
from grader.reading.expectation import Expectation
from grader.reading.npy import is_npy, read_npy
from grader.reading.vectors import as_vector


@dataclass(frozen=True)
class Predictions:
    values: Vector
    remarks: tuple[str, ...] = ()
    """For the receipt: how the file was read when that was not obvious, and any warnings."""


def read_predictions(content: bytes, expectation: Expectation) -> Predictions:
    if not content:
        raise UnusableFile("The file is empty. Save your predictions with np.save.")
    if not is_npy(content):
        raise UnusableFile("This is not a predictions file. Save your predictions with np.save.")
    values = as_vector(read_npy(content))
    if values.size != expectation.rows:
        raise UnusableFile(
            f"Expected {expectation.rows:,} predictions but found {values.size:,}. "
            "Predict once for each row of the test set."
        )
    return Predictions(values)
