"""Puts pieces of a user's file into a message, at a length that can be read."""

from collections.abc import Sequence


def quoted(text: object) -> str:
    whole = str(text)
    return repr(whole if len(whole) <= 40 else whole[:39] + "…")


def listed(names: Sequence[object]) -> str:
    more = f" and {len(names) - 6:,} more" if len(names) > 6 else ""
    return ", ".join(quoted(name) for name in names[:6]) + more
