"""Turns the failures of the Rust libraries on a damaged file into a refusal."""

from collections.abc import Iterator
from contextlib import contextmanager

from grader.errors import UnusableFile


@contextmanager
def refusing(kind: str, *failures: type[Exception]) -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        # Each library has a PanicException of its own, which is not an Exception.
        if isinstance(error, failures) or type(error).__name__ == "PanicException":
            raise UnusableFile(f"The {kind} is damaged. Save it again, or as CSV.") from error
        raise
