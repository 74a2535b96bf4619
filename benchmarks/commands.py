"""`score`, `regrade` and `board` as whole processes, beside an instructor's own script."""

import subprocess
import sys
from pathlib import Path

import numpy as np

from benchmarks.classes import SLUG, Size, build
from benchmarks.figures import heading, median_of, show
from tests.support.processes import ERRORBAR

SIZES = [Size(300, 300, 2000), Size(300, 10_000, 2000), Size(200, 200, 1_000_000)]
SCRIPT = Path(__file__).with_name("baselines") / "script.py"

# A child's peak memory starts at its parent's, so a small process must be the parent.
TIMER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
print(time.perf_counter() - start, peak >> (20 if sys.platform == "darwin" else 10))
"""


def run(*command):
    """Seconds, and peak megabytes."""
    timed = [sys.executable, "-c", TIMER, *map(str, command)]
    seconds, megabytes = subprocess.check_output(timed, text=True).split()
    return float(seconds), int(megabytes)


def measure(folder, size):
    heading(f"Commands: {size}")
    made = build(folder, size, with_files=True)
    labels, files = folder / "y_test.npy", folder / "files"
    script = median_of(lambda: run(sys.executable, SCRIPT, labels, files)[0])
    show("baseline: np.load and scikit-learn", f"{script:.2f} s")

    def report(work, *arguments, before=lambda: None):
        runs = []

        def once():
            before()
            runs.append(run(ERRORBAR, "--home", made.home, *arguments))
            return runs[-1][0]

        seconds = median_of(once)
        peak = max(megabytes for _, megabytes in runs)
        show(work, f"{seconds:.2f} s", f"{script / seconds:.1f} times the script, {peak} MB")

    def correct_the_labels():
        np.save(folder / "corrected.npy", np.random.default_rng().normal(made.labels, 0.1))

    report("score", "score", labels, files)
    report("regrade", "regrade", SLUG)
    corrected = ("--labels", folder / "corrected.npy")
    report(
        "regrade --labels, and who moved", "regrade", SLUG, *corrected, before=correct_the_labels
    )
    report("board", "board", SLUG)
