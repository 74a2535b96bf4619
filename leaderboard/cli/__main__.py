"""Tunes the process for one short command, and runs it."""

import atexit
import gc
import io
import os
import sys

from leaderboard.cli import main


def run() -> None:
    # Importing and exiting make no garbage worth looking for.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    # Idle BLAS threads would otherwise spin for a tenth of a second, from the import on.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")
    # Freeing one untouched block makes glibc reuse memory up to that size. Otherwise each large
    # file goes into fresh pages, which takes longer than scoring it.
    bytes(31 * 2**20)
    # On Windows, redirected output has a code page that lacks most names.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    main(prog_name="errorbar")


if __name__ == "__main__":
    run()
