"""Answers a repeated request for a board with one query, before Flask is even entered.

Every open board asks again every few seconds. A view that has checked access may keep its answer,
which is then given to the same cookie for as long as nothing that it rested on has changed.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from threading import Lock
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from cachetools import LRUCache, TTLCache
from flask import Flask, Response, request
from sqlalchemy import Engine, bindparam, select
from sqlalchemy.exc import OperationalError

from submissions.models import Competition, Course, Member

MOST_COMPETITIONS = 8
MOST_READERS = 1000
# A session cookie expires by the clock alone, which the query cannot see.
LONGEST_SECONDS = 300

_ABOUT_MEMBER = (Member.session_key, Member.role, Member.on_roster, Member.name, Member.email)
_GROUNDS = (
    select(Competition.uid, Competition.revision, *_ABOUT_MEMBER, Course.has_roster)
    .select_from(Competition)
    .outerjoin(Member, Member.id == bindparam("member"))
    .outerjoin(Course, Course.id == Member.course_id)
    .where(Competition.slug == bindparam("slug"))
)

Part = bytes | memoryview


@dataclass
class _Page:
    lookup: dict[str, Any]
    grounds: tuple[Any, ...]
    parts: Sequence[Part]
    """Readers share the large ones."""
    headers: list[tuple[str, str]] = field(default_factory=list)


def install(app: Flask, engine: Engine) -> None:
    app.wsgi_app = _KeptPages(app.wsgi_app, engine)  # type: ignore[method-assign]


def kept(
    parts: Sequence[Part], mimetype: str, competition: Competition, member: Member | None
) -> Response:
    """A response that depends only on the address, the competition's revision and this member."""
    about = [getattr(member, column.key, None) for column in _ABOUT_MEMBER]
    request.environ[__name__] = _Page(
        {"slug": competition.slug, "member": member.id if member else None},
        (competition.uid, competition.revision, *about, member and member.course.has_roster),
        parts,
    )
    return Response(b"".join(parts), mimetype=mimetype)


class _KeptPages:
    def __init__(self, app: WSGIApplication, engine: Engine) -> None:
        self._app, self._engine, self._lock = app, engine, Lock()
        self._by_path: LRUCache[str, tuple[Any, TTLCache[Any, _Page]]] = LRUCache(
            2 * MOST_COMPETITIONS
        )

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        # A token can be revoked without a trace in the grounds.
        if environ["REQUEST_METHOD"] != "GET" or "HTTP_AUTHORIZATION" in environ:
            return self._app(environ, start_response)
        path, reader = (
            environ["PATH_INFO"],
            (environ.get("QUERY_STRING"), environ.get("HTTP_COOKIE")),
        )
        with self._lock:
            page = self._by_path[path][1].get(reader) if path in self._by_path else None
        if page and self._still_holds(page):
            if environ.get("HTTP_X_SHOWN_REVISION") == str(page.grounds[1]):
                start_response("204 No Content", [("Cache-Control", "no-store")])
                return []
            start_response("200 OK", list(page.headers))
            return [b"".join(page.parts)]

        def start_and_keep(status: str, headers: list[tuple[str, str]], *rest: Any) -> Any:
            fresh = environ.get(__name__)
            if fresh and status.startswith("200") and "Set-Cookie" not in dict(headers):
                fresh.headers = list(headers)
                self._keep(path, reader, fresh)
            return start_response(status, headers, *rest)

        return self._app(environ, start_and_keep)

    def _still_holds(self, page: _Page) -> bool:
        try:
            with self._engine.connect() as connection:
                return (
                    tuple(connection.execute(_GROUNDS, page.lookup).first() or ()) == page.grounds
                )
        except OperationalError:
            # The view will meet the same trouble, and explain it.
            return False

    def _keep(self, path: str, reader: object, page: _Page) -> None:
        """A new revision drops the old one's pages, and with them its large shared parts."""
        revision = page.grounds[:2]
        with self._lock:
            if self._by_path.get(path, (None,))[0] != revision:
                self._by_path[path] = revision, TTLCache(MOST_READERS, LONGEST_SECONDS)
            self._by_path[path][1][reader] = page
