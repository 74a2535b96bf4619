"""Standings, and the pages and commands that show them."""
