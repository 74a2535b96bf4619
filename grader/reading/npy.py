"""Reads .npy files, trusting nothing in the header and never unpickling."""

import io
import warnings
from math import prod
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.lib import format as npy_format
from numpy.typing import NDArray

from grader.errors import UnusableFile


def is_npy(content: bytes) -> bool:
    return content.startswith(npy_format.MAGIC_PREFIX)


def read_npy(content: bytes) -> NDArray[Any]:
    stream = io.BytesIO(content)
    try:
        with warnings.catch_warnings(action="ignore"):
            if npy_format.read_magic(stream) == (1, 0):
                shape, fortran, dtype = npy_format.read_array_header_1_0(stream)
            else:
                shape, fortran, dtype = npy_format.read_array_header_2_0(stream)
    except (ValueError, TokenError, SyntaxError, TypeError) as error:
        raise UnusableFile("The .npy header is damaged. Save the file again.") from error
    if dtype.hasobject:
        raise UnusableFile(
            "The file holds Python objects, not numbers. "
            "Save it with np.save(name, np.asarray(pred, dtype=float))."
        )
    if dtype.kind not in "biuf":
        held = "complex numbers" if dtype.kind == "c" else f"values of type {dtype}"
        raise UnusableFile(f"The file holds {held}. Save real numbers.")
    declared, present = prod(shape) * dtype.itemsize, len(content) - stream.tell()
    if present < declared or min(shape, default=0) < 0:
        raise UnusableFile("The file is cut short. Save it again and upload the whole file.")
    if present > declared:
        raise UnusableFile("The file holds more than one array. Save just one, in a new file.")
    values = np.frombuffer(content, dtype=dtype, offset=stream.tell())
    return values.reshape(shape, order="F" if fortran else "C")
