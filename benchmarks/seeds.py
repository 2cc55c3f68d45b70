"""A figure over several training seeds."""

from collections.abc import Sequence
from statistics import fmean

from scipy import stats

from agents.evaluation.duplicate import Decks
from scopa_env import Rules


def fresh_decks(game: str, seed: int, matches: bool = False) -> Decks:
    """Decks to measure the agent of one seed, so that an interval over seeds covers their luck."""
    return Decks(Rules(game), 1000 + seed, matches)


def over_seeds(values: Sequence[float], form: str = "+.2f") -> str:
    """The mean, and the half width of Student's 95% interval."""
    error = stats.t.ppf(0.975, len(values) - 1) * stats.sem(values)
    return f"{fmean(values):{form}} ±{error:{form.lstrip('+')}}"
