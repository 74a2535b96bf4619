"""Both boards side by side, with who is behind each codename. For staff only."""

from dataclasses import dataclass

from sqlalchemy.orm import Session

from grader.ranking import Entry
from leaderboard.standings import staff_board
from submissions.models import Competition, Team
from submissions.teams import teams_of


@dataclass(frozen=True)
class StaffRow:
    team: Team
    public: Entry
    private: Entry | None


def staff_rows(db: Session, competition: Competition) -> list[StaffRow]:
    """In public order."""
    public = staff_board(db, competition).entries
    final = staff_board(db, competition, "private").entries if competition.private_rows else []
    private = {entry.team_id: entry for entry in final}
    teams: dict[int | None, Team] = {team.id: team for team in teams_of(db, competition)}
    return [
        StaffRow(teams[entry.team_id], entry, private.get(entry.team_id))
        for entry in public
        if entry.team_id in teams
    ]
