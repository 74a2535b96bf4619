"""Reads predictions and scores them. Works on arrays; knows nothing of Flask or SQL."""
