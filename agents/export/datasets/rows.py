"""A logbook's touches as each seat's trajectory, the way that Gymnasium gives it to a learner."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from agents.export.datasets.logbook import Logbook, pick
from scopa_env.arrays import Flags, Floats, Ints
from scopa_env.engine.compiling.decorators import allocating_kernel
from scopa_env.engine.encoding.history import observation_size
from scopa_env.engine.rules.bits import CARDS, lowest, without_lowest
from scopa_env.engine.rules.record import MAX_SEATS, Games
from scopa_env.engine.rules.sizes import deck_size, seat_after, side_of
from scopa_env.game.snapshot import observe

IN_PACK = MAX_SEATS
# Observations are made for about this many rows at a time, since they are most of the memory.
_BLOCK = 1024


def columns(history: bool) -> np.dtype[np.void]:
    """Each array's name, type and shape for one row."""
    return np.dtype(
        [
            ("observation", "<f4", observation_size(history)),
            ("action_mask", "i1", CARDS),
            ("action", "<i8"),
            ("reward", "<f4"),
            ("terminated", "?"),
            ("episode", "<i8"),
            ("seat", "i1"),
            ("player", "<i4"),
            ("probabilities", "<f4", CARDS),
            ("hidden", "i1", CARDS),
        ]
    )


@dataclass(frozen=True)
class Block:
    """Whole trajectories, one after another."""

    rows: dict[str, NDArray[Any]]  # by the names of `columns`
    ends: Ints  # [trajectories]: the row after each one's last
    final_observations: Floats  # [trajectories, size]: what the seat sees after the last card


def blocks(logbook: Logbook, history: bool) -> Iterator[Block]:
    """The rows of finished episodes: by episode, then by seat, then in the order of play."""
    notes, seats = logbook.take_notes(), logbook.rules.seats
    trajectory = notes.place * seats + notes.games["seat"]
    order = np.argsort(trajectory, kind="stable")
    place, seat = np.divmod(trajectory[order], seats)
    ends = np.bincount(trajectory).cumsum()
    last = np.zeros(len(order), np.bool_)
    last[ends - 1] = True

    # A row is paid up to the seat's next turn, and its first row also for what came before.
    lead = notes.lead[order]
    paid_from = np.where(np.roll(last, 1), 0, lead)
    gain = np.where(last, logbook.leads[place], np.roll(lead, -1)) - paid_from
    plain = {
        "action": notes.card[order],
        "reward": np.where(side_of(seat), -gain, gain),
        "terminated": last,
        "episode": logbook.first + place,
        "seat": seat,
        "player": logbook.players[place, seat],
        "probabilities": notes.chances[order],
    }

    types, start = columns(history), 0
    for some in np.array_split(ends, min(len(order) // _BLOCK + 1, len(ends))):
        part = slice(start, some[-1])
        games = pick(notes.games, order[part])
        observations, masks = observe(games, seat[part], history)
        rows = {
            name: array[part].astype(types[name].base, copy=False) for name, array in plain.items()
        }
        rows |= {"observation": observations, "action_mask": masks, "hidden": _hidden(games)}
        finals, _ = observe(pick(logbook.games, place[some - 1]), seat[some - 1], history)
        yield Block(rows, some - start, finals)
        start = part.stop


@allocating_kernel
def _hidden(games: Games) -> Flags:
    """For each card: how many seats after the mover its holder sits, or IN_PACK. 0 if seen."""
    places = np.zeros((len(games), CARDS), np.int8)
    for index in range(len(games)):
        game = games[index]
        for step in range(1, game.seats):
            hand = game.hands[seat_after(game, game.seat, step)]
            while hand:
                places[index, lowest(hand)] = step
                hand = without_lowest(hand)
        for place in range(game.dealt, deck_size(game)):
            places[index, game.deck[place]] = IN_PACK
    return places
