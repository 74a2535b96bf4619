"""The round-up lecture and each team's diagnosis.

Web workers import only `store` and `launching`. The rest loads matplotlib or scikit-learn, and runs
in a command or in the builder's process.
"""
