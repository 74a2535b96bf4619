"""Turns bytes into text."""

from grader.errors import UnusableFile


def decode(content: bytes) -> str:
    from charset_normalizer import from_bytes

    text = from_bytes(content).best()
    if text is None:
        raise UnusableFile("The file is not text.")
    return str(text)
