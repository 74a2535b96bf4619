"""Tests that need more than Python are skipped without it, except in CI."""

import os

import pytest


def require(is_there, what):
    if not is_there:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"This test needs {what}.")
    return is_there
