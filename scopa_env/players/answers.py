"""What any player says of a position, checked before it is used."""

import math
from collections.abc import Mapping

import numpy as np

from scopa_env.engine import kernels
from scopa_env.engine.compiling.arrays import Doubles
from scopa_env.engine.rules.bits import CARDS
from scopa_env.errors import InputError
from scopa_env.game.cards import Card
from scopa_env.game.position import View
from scopa_env.game.views import Views
from scopa_env.players.base import Player

# How far chances may be from their proper sum.
_ROUNDING = 1e-4


def _numbers(answer: object) -> Doubles:
    try:
        return np.asarray(answer, np.float64)
    except (TypeError, ValueError):
        return np.empty(0)


class NoDistribution(InputError):
    def __init__(self, position: str, reason: str) -> None:
        super().__init__(position, reason)
        self.position, self.reason = position, reason

    def __str__(self) -> str:
        return f"At {self.position}: {self.reason}"


def checked_probabilities(player: Player, views: Views) -> Doubles:
    """A player's probabilities. Any that are no distribution are refused, with their position."""
    offsets, chances = kernels.move_offsets(views._games), _numbers(player.probabilities(views))
    who = f"{type(player).__name__}.probabilities"
    if chances.shape != (offsets[-1],):
        # The fault may lie in one view, which then shows it alone.
        for index in range(len(views) if len(views) > 1 else 0):
            checked_probabilities(player, views[index : index + 1])
        these = "this view" if len(views) == 1 else f"the {len(views)} views that begin with it"
        raise NoDistribution(
            repr(views[0]),
            f"{who} must give one flat array, with a number for each of the {offsets[-1]} moves of "
            f"{these}, not the shape {chances.shape}.",
        )
    sound = np.minimum.reduceat(chances, offsets[:-1]) >= 0
    sound &= np.abs(np.add.reduceat(chances, offsets[:-1]) - 1) < _ROUNDING
    if not sound.all():
        index = int(sound.argmin())
        raise NoDistribution(
            repr(views[index]),
            f"{who} gave {chances[offsets[index] : offsets[index + 1]][:20].tolist()}. "
            "None may be negative or NaN, and they must sum to 1.",
        )
    return chances


def checked_values(player: Player, view: View) -> Doubles:
    """A player's values, in the order of the legal moves."""
    answer = player.values(view)
    given = answer if isinstance(answer, Mapping) else {}
    values = _numbers([given.get(move, math.nan) for move in view.legal_moves])
    if values.shape != (len(view.legal_moves),) or not np.isfinite(values).all():
        raise InputError(
            f"{type(player).__name__}.values must map each legal move to a number. "
            f"At {view!r} it gave {answer!r:.200}."
        )
    return values


def checked_belief(player: Player, view: View) -> Doubles:
    belief, shape = _numbers(player.belief(view)), (CARDS, view.rules.seats + 1)
    who = f"{type(player).__name__}.belief"
    if belief.shape != shape:
        raise InputError(f"{who} must give the shape {shape}, not {belief.shape}, at {view!r}.")
    totals = np.isin(range(CARDS), view.hand + view.unseen)
    sound = (belief >= 0).all(axis=1) & (np.abs(belief.sum(axis=1) - totals) < _ROUNDING)
    if not sound.all():
        card = Card(int(sound.argmin()))
        raise InputError(
            f"{who} gave {belief[card].tolist()} for {card} at {view!r}. None may be negative or "
            "NaN. They must sum to 1 for a card in a hand or the pack, and to 0 for any other."
        )
    return belief
