"""python -m benchmarks [PART ...] [--size TEAMS UPLOADS ROWS]"""

import argparse
import os
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import commands, site
from benchmarks.classes import Size

PARTS = {"site": site, "commands": commands}

parser = argparse.ArgumentParser(prog="python -m benchmarks")
parser.add_argument("parts", nargs="*", help=f"any of: {', '.join(PARTS)}")
parser.add_argument("--size", nargs=3, type=int, metavar=("TEAMS", "UPLOADS", "ROWS"))
arguments = parser.parse_args()

# Never a real instance.
for name in ("ERRORBAR_DATABASE_URL", "ERRORBAR_URL"):
    os.environ.pop(name, None)
for part in map(PARTS.__getitem__, arguments.parts or PARTS):
    for size in [Size(*arguments.size)] if arguments.size else part.SIZES:
        with TemporaryDirectory(prefix="errorbar-bench-") as folder:
            part.measure(Path(folder), size)
