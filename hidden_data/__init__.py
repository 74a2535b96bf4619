"""Challenges: generators, imported data sets and the public/private split. Holds no data."""
