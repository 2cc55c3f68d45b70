"""Advice on a position and reviews of games: what `agents.advise` and `agents.review` return."""

from agents.analysis.advice import Advice, MoveValue
from agents.analysis.review import Review, SeatReview, Turn, Verdict

__all__ = ["Advice", "MoveValue", "Review", "SeatReview", "Turn", "Verdict"]
