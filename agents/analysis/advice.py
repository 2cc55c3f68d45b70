"""Advice for one position: each move's value, how sure that is, and where the cards may be."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from agents.analysis.asking import UNITS, consulting, look, printable
from agents.analysis.recollection import Recollection
from agents.evaluation.tables import columns
from agents.runtime.terminal import ProgressBar
from scopa_env import Card, Move, Player, Position, View, format_cards, require_turn
from scopa_env.arrays import Doubles
from scopa_env.engine.rules.sizes import side_of
from scopa_env.errors import whole_number
from scopa_env.game.notation import read_line
from scopa_env.players import PlayerLike, checked_belief
from scopa_env.seeds import MAX_SEED, sub_seed

MAX_LOOKS = 10_000
_ANY_PARTS = ("seat", "hand", "taken", "in_pack", "hands", "pack")
# A belief is quick, so it is averaged over many more ways to fill a memory's gaps.
_BELIEFS = 256


@dataclass(frozen=True)
class MoveValue:
    """Each radius is half of a 95% interval. It covers the sampling, not the player's errors."""

    move: Move
    value: float
    radius: float
    loss: float  # against the best move
    loss_radius: float


@dataclass(frozen=True, eq=False)
class Advice:
    player: str
    view: View  # with any gaps filled in one of the ways
    moves: tuple[MoveValue, ...]  # the best first
    belief: Doubles | None  # a card that may be in a pile has the rest of its chance there
    assumed: tuple[str, ...]

    def __str__(self) -> str:
        view, unit = self.view, UNITS[self.view.episode]
        rows = [
            [str(one.move), unit.value(one.value), f"±{unit.gap(one.radius)}"]
            + ([unit.gap(one.loss), f"±{unit.gap(one.loss_radius)}"] if place else ["best", ""])
            for place, one in enumerate(self.moves)
        ]
        lines = [
            f"{view.rules}, play {view.plays + 1}. You are seat {view.seat}, so the "
            f"{('first', 'second')[side_of(view.seat)]} pile and score are yours.",
            f"hand   {format_cards(view.hand)}",
            f"table  {format_cards(view.table)}",
            "",
            f"By {printable(self.player)}, {unit.meaning}, with 95% intervals of its sampling:",
            columns([["move", "value", "", "loss", ""], *rows], left=(0, 2, 4)),
            "",
            *self._whereabouts(),
        ]
        if self.assumed:
            lines += ["", "Assumed:", *(f"- {sentence}" for sentence in self.assumed)]
        return "\n".join(lines)

    def _whereabouts(self) -> list[str]:
        if self.belief is None:
            return [f"{printable(self.player)} has no belief about the unseen cards."]
        view, chances = self.view, self.belief.copy()
        chances[list(view.hand)] = 0
        unseen = np.flatnonzero(chances.any(axis=1)).tolist()
        cards = sorted(map(Card, unseen), key=lambda card: card.rank)
        places = {f"seat {seat}": chances[:, seat] for seat in range(view.rules.seats)}
        places |= {"pack": chances[:, -1], "taken": 1 - chances.sum(axis=1)}
        lines = ["Where the unseen cards probably are, in %:" if cards else "No card is unseen."]
        for start in range(0, len(cards), 18):
            some = cards[start : start + 18]
            rows = [["", *map(str, some)]] + [
                [place, *(f"{100 * column[card]:z3.0f}" for card in some)]
                for place, column in places.items()
                if column[cards].max() > 1e-6
            ]
            lines += [""] * (start > 0) + [columns(rows)]
        return lines


def advise(
    position: str | View | Position,
    player: PlayerLike | None = None,
    *,
    looks: int = 16,
    seed: int = 0,
) -> Advice:
    """Value every move of the seat to move, from what that seat knows.

    A line of text may leave out what its writer has forgotten. The player is asked `looks` times,
    each time with another seed and another way to fill those gaps.
    """
    looks, seed = (
        whole_number("looks", looks, 2, MAX_LOOKS),
        whole_number("seed", seed, 0, MAX_SEED),
    )
    if isinstance(position, str) and "hands" in read_line(position, *_ANY_PARTS):
        position = Position.parse(position)
    if isinstance(position, Position):
        position = position.view(position.to_move or 0)
    generator, memory = np.random.default_rng(seed), None
    if isinstance(position, View):
        require_turn(position)
        views = [position] * looks
    else:
        memory = Recollection.parse(position)
        views = [memory.view(generator) for _ in range(looks)]
    with consulting(player, views[0].rules) as (name, analyst):
        bar = ProgressBar(views, "Thinking", unit="look", leave=False, disable=None, delay=1)
        values = np.array([look(analyst, view, sub_seed(seed, n)) for n, view in enumerate(bar)])
        try:
            if memory is not None and memory.forgotten:
                belief = _belief_over_gaps(analyst, memory, generator)
            else:
                belief = np.mean([checked_belief(analyst, view) for view in views], axis=0)
        except NotImplementedError:
            belief = None
    moves = _ranked(views[0].legal_moves, values)
    return Advice(name, views[0], moves, belief, memory.assumed if memory else ())


def _ranked(moves: Sequence[Move], values: Doubles) -> tuple[MoveValue, ...]:
    """`values` is by look and move. A look's luck is shared, so losses are surer than values."""
    looks, order = len(values), np.argsort(-values.mean(axis=0), kind="stable")
    losses, spread = values[:, order[:1]] - values, stdtrit(looks - 1, 0.975) / math.sqrt(looks)
    figures = np.column_stack(
        [part for one in (values, losses) for part in (one.mean(0), spread * one.std(0, ddof=1))]
    )
    return tuple(MoveValue(moves[index], *figures[index].tolist()) for index in order)


def _belief_over_gaps(
    player: Player, memory: Recollection, generator: np.random.Generator
) -> Doubles:
    """Every unplaced card is as likely to be gone as any other, so only the rest is sampled."""
    cards = list(memory.unplaced)
    total = np.sum(
        [checked_belief(player, memory.view(generator)) for _ in range(_BELIEFS)], axis=0
    )
    # A card that was gone in every draw lies like the others.
    rows = total[cards] + 1e-9 * total[cards].sum(axis=0)
    belief = total / _BELIEFS
    if rows.any():
        belief[cards] = rows / rows.sum(axis=1, keepdims=True) * (1 - memory.forgotten / len(cards))
    return np.asarray(belief)
