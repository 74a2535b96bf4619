from pathlib import Path

import click

from leaderboard.archives import write_student
from leaderboard.cli.opening import opened_competition
from leaderboard.cli.options import confirm, yes_option
from leaderboard.cli.output import say
from submissions.audit import Actor, record
from submissions.courses import member_known_as, set_admitted
from submissions.erasure import erase_student
from submissions.teams import team_of


@click.command()
@click.argument("slug")
@click.argument("email")
@click.option(
    "--export",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write everything about them to this zip.",
)
@click.option("--admit/--drop", default=None, help="Put them on the roster, or take them off.")
@click.option("--erase", is_flag=True, help="Erase them from the whole course.")
@yes_option
def command(
    slug: str, email: str, export: Path | None, admit: bool | None, erase: bool, yes: bool
) -> None:
    """Look a student up by email or id, and export or erase their data."""
    with opened_competition(slug) as (db, competition):
        member = member_known_as(db, competition.course_id, email)
        team = team_of(db, competition, member)
        say(f"{member.name_and_email}: {team.codename if team else 'no team'}")
        if erase:
            confirm("This erases them and their uploads for good.", yes)
        if admit is not None:
            set_admitted(db, member, admit, Actor())
        if export:
            with export.open("wb") as target:
                write_student(db, member, target)
            record(db, Actor(), member.course, "Exported a student's data", member)
            say(f"Wrote {export}")
        if erase:
            erase_student(db, member, Actor())
    if erase:
        say("Erased.")
