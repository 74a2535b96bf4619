"""The board and uploads over loopback, beside bare Flask on the same server."""

import itertools
import re
import shutil
import sqlite3
import subprocess
import sys
import threading
import time
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
import psutil

from benchmarks.classes import API, PAGE, Size, build
from benchmarks.figures import heading, median_of, seconds_for, show
from benchmarks.people import Student
from tests.support.processes import running, serving, unused_port

SIZES = [Size(30, 300, 2000), Size(300, 6000, 2000)]
HERE = Path(__file__).parent
_runs = itertools.count()


def rate(url, *options):
    """Requests a second."""

    def once():
        command = ["wrk", "-t1", "-c16", "-d3s", "--timeout=20s", url, *map(str, options)]
        output = subprocess.check_output([*command, str(next(_runs))], text=True)
        assert "Non-2xx" not in output, output
        return float(re.search(r"Requests/sec: +([\d.]+)", output)[1])

    return median_of(once)


def upload_rate(made, url, senders):
    np.save(made.folder / "upload.npy", np.random.default_rng(1).normal(made.labels))
    (made.folder / "senders").write_text("".join("\t".join(each) + "\n" for each in senders))
    files = (made.folder / "upload.npy", made.folder / "senders")
    return rate(url, "-s", HERE / "uploads.lua", "--", *files)


def bare_rates(made):
    port = unused_port()
    shutil.copy(HERE / "baselines/bare_site.py", made.folder)
    with closing(sqlite3.connect(made.folder / "bare.sqlite3")) as database:
        database.executescript("PRAGMA journal_mode=WAL; CREATE TABLE uploads (score, file)")
    command = [sys.executable, "-m", "granian", "--interface=wsgi", "--workers=2", f"--port={port}"]
    command += ["--blocking-threads=1", "bare_site:app"]
    with running(command, port, made.folder / "bare.log", cwd=made.folder) as address:
        pages = rate(f"{address}/healthz")
        return pages, upload_rate(made, f"{address}/upload", [("Accept", "*/*", "")])


@contextmanager
def ten_uploads_a_second(students):
    stop = threading.Event()

    def upload():
        start = time.monotonic()
        for number, student in enumerate(itertools.islice(itertools.cycle(students), 600), 1):
            student.submit()
            if stop.wait(max(0, start + number / 10 - time.monotonic())):
                return

    thread = threading.Thread(target=upload)
    thread.start()
    yield
    stop.set()
    thread.join()


def measure(folder, size):
    heading(f"The site, 2 workers: {size}")
    made = build(folder, size)
    has_wrk = shutil.which("wrk")
    bare = bare_rates(made) if has_wrk else None
    with serving(made.home, workers=2) as address:
        students = [Student(made, address, index) for index in range(min(size.teams, 300))]
        latencies(students)
        show_memory("so far")
        if has_wrk:
            rates(made, address, students, *bare)
            show_memory("after that load")
        else:
            show("requests a second", "skipped", "install wrk to measure them")


def show_memory(when):
    servers = psutil.Process().children(recursive=True)
    megabytes = sum(each.memory_full_info().pss for each in servers) >> 20
    show(f"memory of all processes (PSS), {when}", f"{megabytes} MB")


def latencies(students):
    turns = itertools.cycle(students)

    def first_read(path):
        student = next(turns)
        student.submit()
        return seconds_for(lambda: student.get(path))

    for work, once in {
        "first board page after an upload": lambda: first_read(f"{PAGE}/leaderboard"),
        "first board JSON after an upload": lambda: first_read(f"{API}/leaderboard"),
        "one upload by the API": lambda: seconds_for(next(turns).submit),
        "one upload by the form, with its receipt page": lambda: seconds_for(next(turns).upload),
    }.items():
        show(work, f"{median_of(once, 41) * 1000:.1f} ms")


def rates(made, address, students, bare_pages, bare_uploads):
    def report(work, figure, baseline, of):
        show(work, f"{figure:,.0f} /s", f"{figure / baseline:.0%} of {of}")
        return figure

    page, cookie = f"{address}{PAGE}/leaderboard", ("-H", f"Cookie: {students[0].cookie}")
    show("baseline: a fixed 100 KB page", f"{bare_pages:,.0f} /s")
    report("board as JSON", rate(f"{address}{API}/leaderboard"), bare_pages, "the baseline")
    report("board page, visitor", rate(page), bare_pages, "the baseline")
    quiet = report("board page, signed in", rate(page, *cookie), bare_pages, "the baseline")
    with ten_uploads_a_second(students):
        report("the same, with 10 uploads a second", rate(page, *cookie), quiet, "its own rate")
    (made.folder / "cookies").write_text("".join(f"{each.cookie}\n" for each in students))
    in_turn = ("-s", HERE / "readers.lua", "--", made.folder / "cookies")
    work = f"board page, {len(students)} students in turn"
    quiet = report(work, rate(page, *in_turn), bare_pages, "the baseline")
    with ten_uploads_a_second(students):
        report("the same, with 10 uploads a second", rate(page, *in_turn), quiet, "its own rate")

    show("baseline: upload, MSE and one commit", f"{bare_uploads:,.0f} /s")
    by_token = [("Authorization", each.bearer["Authorization"], "") for each in students]
    by_cookie = [("Cookie", each.cookie, each.csrf) for each in students]
    for work, path, senders in (("API", f"{API}/submissions", by_token), ("form", PAGE, by_cookie)):
        uploads = upload_rate(made, address + path, senders)
        report(f"uploads by the {work}", uploads, bare_uploads, "the baseline")
