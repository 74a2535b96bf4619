from dataclasses import asdict
from pathlib import Path

import click

from grader.batch import found_files
from leaderboard.cli.opening import opened_competition
from leaderboard.cli.options import json_option, paths_argument
from leaderboard.cli.output import print_json, print_refused, say, track
from leaderboard.phrases import counted
from submissions.audit import Actor
from submissions.importing import import_files


@click.command()
@click.argument("slug")
@paths_argument
@json_option
def command(slug: str, paths: tuple[Path, ...], as_json: bool) -> None:
    """Store folders and zips of predictions as submissions."""
    with opened_competition(slug) as (db, competition), found_files(paths) as files:
        report = import_files(db, competition, files, Actor(), track)
    if as_json:
        print_json(asdict(report))
    else:
        say(f"Imported {counted(report.imported, 'file')}; {report.already_there:,} already there.")
        print_refused(report.refused)
    raise SystemExit(1 if report.refused else 0)
