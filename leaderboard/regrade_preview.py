"""Who a regrade would move."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy.orm import Session

from grader.ranking import Entry
from hidden_data.split import Split
from leaderboard.standings import staff_board
from submissions.models import Competition
from submissions.regrade import Draft


@dataclass(frozen=True)
class Move:
    split: Split
    name: str
    before: Entry | None
    after: Entry | None

    def as_json(self) -> dict[str, Any]:
        document: dict[str, Any] = {"split": self.split, "name": self.name}
        for when, entry in (("before", self.before), ("after", self.after)):
            document[f"rank_{when}"] = entry.rank if entry else None
            document[f"score_{when}"] = entry.score.value if entry else None
        return document


def moves_under(db: Session, competition: Competition, drafted: Draft) -> list[Move]:
    """Teams whose rank differs under the draft, on the public and the private board."""
    if drafted.version_id == drafted.plan.replaces_id:
        return []
    splits: list[Split] = ["public", "private"] if competition.private_rows else ["public"]
    moves = []
    for split in splits:
        before, after = (
            {entry.name: entry for entry in staff_board(db, competition, split, version_id).teams}
            for version_id in (drafted.plan.replaces_id, drafted.version_id)
        )
        for name in after | before:
            old, new = before.get(name), after.get(name)
            if not (old and new and old.rank == new.rank):
                moves.append(Move(split, name, old, new))
    return moves
