"""Connects to SQLite or PostgreSQL so that both behave alike.

On both, a read sees what was last committed, and a transaction takes its first lock at its first
write. Use cases therefore write first (see `competitions.lock`), then read, then decide.
"""

import sqlite3
from typing import Any

from sqlalchemy import Engine, create_engine, event, make_url
from sqlalchemy.dialects.sqlite import Insert
from sqlalchemy.dialects.sqlite import insert as sqlite_insert
from sqlalchemy.exc import ArgumentError
from sqlalchemy.orm import Session

from grader.errors import Refusal
from submissions.models import Base

LOCK_TIMEOUT_SECONDS = 30


def connect(database_url: str) -> Engine:
    try:
        url = make_url(database_url)
    except ArgumentError as error:
        raise Refusal(
            "Write the database URL as sqlite:///FILE or postgresql://USER@HOST/NAME."
        ) from error
    # Statement parameters include labels and password hashes, which must stay out of logs.
    options: dict[str, Any] = {"hide_parameters": True, "max_overflow": 64}
    if url.get_backend_name() != "sqlite":
        return create_engine(url, pool_pre_ping=True, **options)
    engine = create_engine(url, connect_args={"timeout": LOCK_TIMEOUT_SECONDS}, **options)
    event.listen(engine, "connect", _configure_sqlite)
    return engine


def insert_unless_present(db: Session, model: type[Base]) -> Insert:
    if db.get_bind().dialect.name == "sqlite":
        return sqlite_insert(model).on_conflict_do_nothing()
    from sqlalchemy.dialects.postgresql import insert

    return insert(model).on_conflict_do_nothing()  # type: ignore[return-value]


def _configure_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    # secure_delete: erasing a student must not leave their files in free pages.
    for pragma in ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON", "secure_delete=ON"):
        connection.execute(f"PRAGMA {pragma}")
