import click

from leaderboard.cli.opening import opened_competition
from leaderboard.cli.options import json_option
from leaderboard.cli.output import print_json, say
from leaderboard.phrases import counted
from submissions.activity import students_without_upload, upload_counts
from submissions.clock import utc_now
from submissions.instance import site_address
from submissions.limits import stage_of
from submissions.models import Course


@click.command()
@click.argument("slug")
@json_option
def command(slug: str, as_json: bool) -> None:
    """Show the class code, the number of uploads, and who has not submitted."""
    with opened_competition(slug) as (db, competition):
        url, code = (
            f"{site_address(db)}/c/{slug}",
            db.get_one(Course, competition.course_id).class_code,
        )
        counts, missing = upload_counts(db, competition), students_without_upload(db, competition)
    stage, uploads = stage_of(competition, utc_now()), sum(counts.values())
    if as_json:
        people = [{"name": m.name, "email": m.email, "student_id": m.student_id} for m in missing]
        facts = {"url": url, "class_code": code, "stage": stage, "uploads": uploads}
        print_json(facts | {"teams": len(counts), "missing": people})
        return
    say(
        f"{competition.settings.title}: {stage}",
        f"{url}, class code {code}",
        f"{counted(uploads, 'upload')} from {counted(len(counts), 'team')}.",
        f"Not submitted: {len(missing):,}",
        *(f"  {member.name_and_email}" for member in missing),
    )
