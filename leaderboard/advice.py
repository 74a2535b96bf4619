"""What an instructor should know about a competition before the class starts."""

from dataclasses import dataclass

from sqlalchemy.orm import Session

from submissions.models import Competition


@dataclass(frozen=True)
class Advice:
    text: str
    is_warning: bool = False


def advice_for(db: Session, competition: Competition) -> list[Advice]:
    """For staff only: it may rest on private labels."""
    advice = []
    if not competition.private_rows and competition.settings.feedback == "live":
        advice.append(
            Advice(
                "Every row is public, so live scores reveal the labels that decide the ranking.",
                is_warning=True,
            )
        )
    return advice
