"""The site and its API."""

from leaderboard.web.app import create_app

__all__ = ["create_app"]
