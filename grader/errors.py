"""Refusals tell a user what happened and what to do. Our own faults use other exceptions."""


class Refusal(Exception):
    """A request that cannot be met. Its message is shown to the user as it is."""


class UnusableFile(Refusal):
    """A file that cannot be read, or whose values cannot be scored."""


class TooLarge(Refusal):
    """Input past a stated limit."""
