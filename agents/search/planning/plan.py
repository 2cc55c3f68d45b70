"""What a planner has to think with, and how much it may think."""

from dataclasses import dataclass, replace
from math import ceil
from typing import Any, Self

from agents.search.model import Model
from agents.search.planning.styles import Style

_FEW_WORLDS = 4


@dataclass(frozen=True)
class Models:
    prior: Model  # moves where nothing is searched, ranks moves, guesses cards, judges positions
    quick: Model  # plays our own seat in playouts
    opponents: tuple[Style, ...]
    partner: tuple[Style, ...]


@dataclass(frozen=True)
class Plan:
    """Every budget is a count. Those that end in `_from` are of the plays left in the round."""

    tree_from: int = 12
    tree_worlds: int = 128
    unlikely_reply: float = 0.06  # the tree leaves out such a move of another seat
    tree_share: float = 0.5  # its weight beside the solver's, in the last round
    known_replies: bool = False  # the styles are the other side itself, so no solver guesses for it
    exact_endings: bool = True  # a last round of six cards is solved for each way to deal it

    solve_from: int = 12
    solved_worlds: int = 128  # with 12 plays left
    deep_worlds: int = 32  # with more

    play_from: int = 16
    played_worlds: int = 256
    horizon: int = 8  # plays
    handover: int = 8  # the plays left at which a playout goes to the solver
    candidates: int = 4
    unlikely_move: float = 0.003  # one of ours that is not played out

    read_closely_from: int = 0  # past plays are then weighed by the styles' readers
    foresee_closely: bool = False  # so are the replies to come
    listed_deals: int = 40_000  # up to so many, the posterior is exact
    walkers: int = 128
    swaps: int = 12

    # Points for each unit of a move's log-probability, so that noise does not overrule the prior.
    near_prior: float = 0.025
    far_prior: float = 0.04
    # About a second's work. A search that needs more is made again with few worlds, or not at all.
    steps: int = 8_000_000

    def scaled(self, factor: float) -> Self:
        """With so many times the worlds."""
        counts = ("tree_worlds", "solved_worlds", "deep_worlds", "played_worlds", "walkers")
        changed: dict[str, Any] = {name: ceil(getattr(self, name) * factor) for name in counts}
        return replace(self, **changed, steps=ceil(self.steps * max(factor, 1)))

    def glance(self) -> Self:
        """For a table so crowded that the plan itself would take too many steps."""
        few = self.scaled(_FEW_WORLDS / max(self.tree_worlds, self.played_worlds))
        few = replace(few, read_closely_from=0, listed_deals=1, swaps=0)
        return replace(few, exact_endings=False, solve_from=0, steps=self.steps // 4)
