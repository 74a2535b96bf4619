from dataclasses import asdict
from pathlib import Path

import click

from grader.batch import found_files
from grader.batch_scoring import score_files
from grader.metrics import metric_named
from grader.reading import read_labels
from leaderboard.cli.options import EXISTING_FILE, METRIC, json_option, paths_argument
from leaderboard.cli.output import print_board, print_json, print_refused, say, track


@click.command()
@click.argument("labels", type=EXISTING_FILE)
@paths_argument
@click.option("--metric", type=METRIC, default="mse", show_default=True)
@json_option
def command(labels: Path, paths: tuple[Path, ...], metric: str, as_json: bool) -> None:
    """Rank files, folders or zips on all rows. Needs no instance."""
    answers = read_labels(labels.read_bytes())
    with found_files(paths, leaving_out=labels) as files:
        scored = score_files(metric_named(metric), answers, files, track)
    if as_json:
        print_json(scored.board.as_json() | {"refused": [asdict(each) for each in scored.refused]})
    else:
        print_board(scored.board)
        print_refused(scored.refused)
    say(*scored.remarks, err=True)
    raise SystemExit(1 if scored.refused else 0)
