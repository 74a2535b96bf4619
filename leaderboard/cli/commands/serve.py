import click

from leaderboard.cli.opening import opened_instance
from leaderboard.cli.options import port_option
from leaderboard.cli.output import say
from leaderboard.server import address_of, free_port, serve
from submissions.clock import utc_now
from submissions.courses import has_instructor
from submissions.credentials import new_sign_in_url
from submissions.instance import remember_address, site_address


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True)
@port_option
@click.option("--workers", type=click.IntRange(min=1), default=2, show_default=True)
def command(host: str, port: int, workers: int) -> None:
    """Run the production server."""
    port = free_port(host, port)
    with opened_instance() as instance:
        with instance.transaction() as db:
            remember_address(db, address_of(host, port))
            lines = [f"Serving {instance.home} at {site_address(db)}"]
            if not has_instructor(db):
                lines.append(f"Create the first instructor: {new_sign_in_url(db, None, utc_now())}")
        say(*lines)
        serve(instance, host, port, workers)
