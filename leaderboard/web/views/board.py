"""The leaderboard page."""

from functools import lru_cache

from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue
from markupsafe import Markup

from grader.ranking import Board
from leaderboard.drawing import board_table, highlight
from leaderboard.staff_standings import staff_rows
from leaderboard.student_board import StudentBoard, student_board
from leaderboard.web.access import as_board_reader
from leaderboard.web.context import db
from submissions.teams import team_of
from submissions.text import folded

blueprint = Blueprint("board", __name__)


@blueprint.get("/c/<slug>/leaderboard")
def page(slug: str) -> ResponseReturnValue:
    competition, member = as_board_reader(slug)
    # The page's script sends the revision that it shows, and is told when nothing is new.
    if request.headers.get("X-Shown-Revision") == str(competition.revision):
        return "", 204
    board = student_board(db(), competition, request.args.get("view", ""))
    team = team_of(db(), competition, member) if member else None
    search, top = folded(request.args.get("q", "")), request.args.get("top", 0, type=int)
    table = _narrowed(board.shown, search, top) if search or top > 0 else _table(board)
    is_staff = member and member.is_staff and "as-student" not in request.args
    return render_template(
        "leaderboard.html",
        competition=competition,
        member=member,
        board=board,
        table=highlight(table, team.codename) if team else table,
        place=board.whole.entry_of(team.id) if team else None,
        staff_rows=staff_rows(db(), competition) if is_staff else None,
    )


@lru_cache(maxsize=8)
def _table(board: StudentBoard) -> Markup:
    return board_table(board.shown)


def _narrowed(board: Board, search: str, top: int) -> Markup:
    entries = [
        entry
        for entry in board.entries
        if not entry.rank or (search in folded(entry.name) and (top <= 0 or entry.rank <= top))
    ]
    return board_table(Board(board.metric, entries))
