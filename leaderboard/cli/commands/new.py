from typing import Any

import click

from hidden_data.dataset import Dataset
from hidden_data.generated import CHALLENGES, TEST_ROWS, generate
from hidden_data.imported import from_files
from leaderboard.advice import advice_for
from leaderboard.cli.opening import named_file, opened_database
from leaderboard.cli.options import EXISTING_FILE, METRIC, course_option
from leaderboard.cli.output import print_board, say, track, warn
from leaderboard.cli.setting_options import setting_options, with_options
from leaderboard.creation import Proposal, set_up
from leaderboard.standings import staff_board
from submissions.audit import Actor
from submissions.competitions import PUBLIC_FRACTION, check_slug
from submissions.courses import course_named
from submissions.instance import site_address
from submissions.settings import Settings


@click.command()
@click.argument("slug")
@click.option("--challenge", type=click.Choice(CHALLENGES), help="Generate the data.")
@click.option("--seed", type=click.IntRange(min=0), help="Default: a secret 128-bit one.")
@click.option("--test-rows", type=click.IntRange(min=4), help=f"Default: {TEST_ROWS}.")
@click.option("--labels", type=EXISTING_FILE, help="Your own test labels.")
@click.option("--x-train", type=EXISTING_FILE, help="Training features for students.")
@click.option("--y-train", type=EXISTING_FILE, help="Training labels for students.")
@click.option("--x-test", type=EXISTING_FILE, help="Test features for students.")
@click.option("--metric", type=METRIC, default="mse", show_default=True)
@click.option("--public-fraction", type=float, default=PUBLIC_FRACTION, show_default=True)
@click.option("--split-seed", type=click.IntRange(min=0), help="Default: a secret one.")
@click.option("--no-references", is_flag=True, help="Fit no reference models.")
@course_option
@setting_options
def command(slug: str, **options: Any) -> None:
    """Create a competition, from a generated challenge or your own files."""
    settings = with_options(Settings(title=slug), options)
    with opened_database() as db:
        check_slug(db, slug)
        proposal = Proposal(
            slug,
            settings,
            _dataset(options),
            options["metric"],
            options["public_fraction"],
            options["split_seed"],
            with_references=not options["no_references"],
        )
        course = course_named(db, options["course"], create=True)
        db.commit()
        competition = set_up(db, course, proposal, Actor(), track)
        db.commit()
        say(
            f"Created {slug}: {competition.public_rows:,} public and "
            f"{competition.private_rows:,} private test rows.",
            *proposal.dataset.remarks,
        )
        if (board := staff_board(db, competition, "all")).entries:
            print_board(board)
        for advice in advice_for(db, competition):
            (warn if advice.is_warning else say)(advice.text)
        say(f"Students join at {site_address(db)}/c/{slug} with the class code {course.class_code}")


def _dataset(options: dict[str, Any]) -> Dataset:
    files = [options[name] for name in ("labels", "x_train", "y_train", "x_test")]
    if not any(files):
        test_rows = options["test_rows"] or TEST_ROWS
        return generate(options["challenge"] or "lab", seed=options["seed"], test_rows=test_rows)
    if not options["labels"] or options["challenge"] or options["test_rows"]:
        raise click.UsageError("Give either --labels with your files, or a generated challenge.")
    labels, *rest = files
    return from_files(named_file(labels), *(path and named_file(path) for path in rest))
