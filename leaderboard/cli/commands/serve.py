import os
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import click

from leaderboard.server import address_of, free_port, serve

port_option = click.option(
    "--port", type=click.IntRange(0, 65535), default=8000, show_default=True, help="0 is any."
)


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True)
@port_option
@click.option("--workers", type=click.IntRange(min=1), default=2, show_default=True)
@click.pass_context
def command(ctx: click.Context, host: str, port: int, workers: int) -> None:
    """Run the production server."""
    home, port = ctx.find_root().params["home"], free_port(host, port)
    # Apart, because this process only watches the workers and would keep 35 MB of libraries.
    with ProcessPoolExecutor(1) as apart:
        home, greeting = apart.submit(_prepare, home, address_of(host, port)).result()
    click.echo(greeting)
    serve(home, os.environ.get("ERRORBAR_DATABASE_URL"), host, port, workers)


def _prepare(home: Path | None, address: str) -> tuple[Path, str]:
    from leaderboard.cli.opening import instance_at
    from submissions.clock import utc_now
    from submissions.courses import has_instructor
    from submissions.credentials import new_sign_in_url
    from submissions.instance import remember_address, site_address

    with instance_at(home) as instance, instance.transaction() as db:
        remember_address(db, address)
        greeting = f"Serving {instance.home} at {site_address(db)}"
        if not has_instructor(db):
            greeting += f"\nCreate the first instructor: {new_sign_in_url(db, None, utc_now())}"
    return instance.home, greeting
