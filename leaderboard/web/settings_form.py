"""Reads the fields of staff/settings_fields.html."""

from flask import request

from leaderboard.web.forms import typed, typed_count
from submissions.clock import parse_deadline
from submissions.settings import Settings
from submissions.text import one_line


def typed_settings() -> Settings:
    zone, deadline = typed("timezone").strip(), typed("deadline").strip()
    return Settings(
        title=one_line(typed("title"), "title", 200),
        description=typed("description").replace("\r\n", "\n"),
        feedback=typed("feedback"),
        counting_rule=typed("counting_rule"),
        max_picks=typed_count("max_picks", "number of picks") or 0,
        daily_limit=typed_count("daily_limit", "daily limit") or 0,
        total_limit=typed_count("total_limit", "total limit") or 0,
        team_size=typed_count("team_size", "team size") or 1,
        code_required="code_required" in request.form,
        timezone=zone,
        deadline=parse_deadline(deadline, zone) if deadline else None,
        accept_late="accept_late" in request.form,
        board_is_public="board_is_public" in request.form,
        board_top=typed_count("board_top", "number of teams shown") or 0,
        other_metrics=request.form.getlist("other_metrics"),
    )
