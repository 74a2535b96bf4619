"""Random streams that say nothing about each other."""

import hashlib
import secrets

import numpy as np

GUESSABLE_BELOW = 2**64


def seed_or_secret(seed: int | None) -> int:
    return secrets.randbits(128) if seed is None else seed


def stream(seed: int, purpose: str) -> np.random.Generator:
    """NumPy's generators can be run backwards from their output, and students see some output.

    Behind a hash, one stream's state gives away neither the seed nor any other stream.
    """
    digest = hashlib.sha256(f"{seed} {purpose}".encode()).digest()
    return np.random.default_rng(int.from_bytes(digest))
