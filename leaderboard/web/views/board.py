"""The leaderboard page."""

from threading import Condition

from cachetools import LRUCache, cached
from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue
from markupsafe import Markup

from grader.ranking import Board
from leaderboard.drawing import board_table, highlighted
from leaderboard.staff_standings import staff_rows
from leaderboard.student_board import StudentBoard, student_board
from leaderboard.web.access import as_board_reader
from leaderboard.web.context import db
from leaderboard.web.kept_pages import kept
from submissions.teams import team_of
from submissions.text import folded

# The table is most of the page and the same for everyone, so it is put in afterwards, as bytes.
TABLE_GOES_HERE = Markup("<table>the board</table>")

blueprint = Blueprint("board", __name__)


@blueprint.get("/c/<slug>/leaderboard")
def page(slug: str) -> ResponseReturnValue:
    competition, member = as_board_reader(slug)
    # The page's script sends the revision that it shows, and is told when nothing is new.
    if request.headers.get("X-Shown-Revision") == str(competition.revision):
        return "", 204
    board = student_board(db(), competition, request.args.get("view", ""))
    team = team_of(db(), competition, member) if member else None
    is_staff = member is not None and member.is_staff
    before, has_table, after = render_template(
        "leaderboard.html",
        competition=competition,
        member=member,
        board=board,
        table=TABLE_GOES_HERE,
        place=board.whole.entry_of(team.id) if team else None,
        staff_rows=staff_rows(db(), competition) if is_staff else None,
    ).partition(TABLE_GOES_HERE)

    search, top = folded(request.args.get("q", "")), request.args.get("top", 0, type=int)
    is_narrowed = bool(search or top > 0)
    table = b""
    if has_table:
        table = _narrowed(board.shown, search, top) if is_narrowed else _table(board)
    parts = [before.encode(), *highlighted(table, team.codename if team else ""), after.encode()]
    if is_staff or is_narrowed:
        return b"".join(parts)
    return kept(parts, "text/html", competition, member)


# With a condition, readers who arrive together wait for one drawing instead of each making one.
@cached(LRUCache(8), condition=Condition())
def _table(board: StudentBoard) -> bytes:
    return board_table(board.shown).encode()


def _narrowed(board: Board, search: str, top: int) -> bytes:
    entries = [
        entry
        for entry in board.entries
        if not entry.rank or (search in folded(entry.name) and (top <= 0 or entry.rank <= top))
    ]
    return board_table(Board(board.metric, entries)).encode()
