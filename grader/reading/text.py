"""Turns bytes into text."""

from grader.errors import UnusableFile


def decode(content: bytes) -> str:
    from charset_normalizer import from_bytes

    # Left to judge by looks, the library garbles short names and takes numbers for noise. With
    # next to no sample, it goes by the byte-order mark and by what decodes, UTF-8 first.
    text = from_bytes(
        content,
        cp_isolation=["utf_8", "utf_16", "cp1252"],
        steps=1,
        chunk_size=1,
        threshold=100,
        preemptive_behaviour=False,
    ).best()
    if text is None or "\0" in str(text):
        raise UnusableFile("The file is not text. Save it as .npy, or as CSV in UTF-8.")
    return str(text)
