"""Turns bytes into text."""

from grader.errors import UnusableFile

# Given every code page to choose from, the library reads Excel's Muñoz as Muńoz.
ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_32", "cp1252"]


def decode(content: bytes) -> str:
    from charset_normalizer import from_bytes

    # To the library a table of numbers looks like noise, so no reading is ruled out as noisy.
    readings = from_bytes(content, cp_isolation=ENCODINGS, threshold=100)
    texts = [each for each in readings if "\0" not in str(each)]
    if not texts:
        raise UnusableFile("The file is not text. Save it as .npy, or as CSV in UTF-8.")
    return str(min(texts, key=lambda text: text.encoding != "utf_8"))
