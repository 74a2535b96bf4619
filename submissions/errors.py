"""Refusals that come from the rules of a competition."""

from grader.errors import Refusal


class NotFound(Refusal):
    """No such thing, or none that this person may know of."""


class NotAllowed(Refusal):
    """The competition is closed, or this person may not do that."""


class LimitReached(Refusal):
    def __init__(self, message: str, retry_after: int) -> None:
        super().__init__(message)
        self.retry_after = retry_after
