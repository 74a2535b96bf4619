"""Turns an array of any shape and type into a finite float64 vector, or says why not."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from grader.arrays import Vector
from grader.errors import UnusableFile
from grader.reading.limits import MAX_MAGNITUDE


def as_vector(array: NDArray[Any]) -> Vector:
    if sum(length > 1 for length in array.shape) > 1:
        raise UnusableFile(f"The array has shape {array.shape}. Give one value for each row.")
    values = array.astype(np.float64, copy=False).reshape(-1)
    for found, what in (
        (np.isnan(values), "NaN"),
        (np.isinf(values), "infinity"),
        (np.abs(values) > MAX_MAGNITUDE, "too large to score"),
    ):
        if found.any():
            raise UnusableFile(
                f"{found.sum():,} of the values are {what}, the first at index {found.argmax()}. "
                "Give a finite number for every row."
            )
    return values
