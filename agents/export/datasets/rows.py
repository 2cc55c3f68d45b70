"""From games to rows: each seat's trajectory, as a Gymnasium environment gives it to a learner.

Players choose whole moves, but an environment's action is a touch of one card, and a capture that
could be made in several ways takes several touches. A data set has a row for each touch.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from scopa_env import CARDS, HISTORY, OBSERVATION, Positions, card_set
from scopa_env.arrays import Doubles, Flags, Floats, Ints

# In the column `hidden`, after the three seats that may hold a card.
IN_PACK = 4
# Observations take most of the memory, so they are made for about this many rows at a time.
_BLOCK = 1024


def columns(history: bool) -> np.dtype[np.void]:
    """Each array's name, type and shape for one row."""
    return np.dtype(
        [
            ("observation", "<f4", OBSERVATION.size + history * CARDS * HISTORY.size),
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
    """Whole trajectories, one after another.

    Attributes:
        rows: An array for each of the `columns`.
        ends: `[trajectories]`: the row after each one's last.
        final_observations: `[trajectories, size]`: what the seat sees after the last card.
    """

    rows: dict[str, NDArray[Any]]
    ends: Ints
    final_observations: Floats


class _Touches(NamedTuple):
    games: Positions  # just before each touch
    episode: Ints  # an index into the logbook's episodes
    card: Ints
    probabilities: Floats  # [touches, 40]


class Logbook:
    """Plays a batch of episodes to their ends, and notes every touch.

    Args:
        games: The episodes at their start.
        first: The first one's number in the data set.
        players: `[episodes, seats]`: the number of each seat's player.

    Attributes:
        games: The episodes that are still running.
        running: Their indices among all.
    """

    def __init__(self, games: Positions, first: int, players: NDArray[np.int32]) -> None:
        self.games, self.running = games, np.arange(len(games))
        self.first, self.players = first, players
        self._touches: list[_Touches] = []
        self._finished: list[tuple[Positions, Ints]] = []

    def __len__(self) -> int:
        return len(self.players)

    def play(self, choices: Ints, probabilities: Doubles) -> None:
        """Make a move in each running game. A match whose deal ends is dealt again.

        Args:
            choices: `[games]`: an index into each game's legal moves.
            probabilities: `[moves]`: how likely each legal move was, or NaN if that is unknown.
        """
        self._note_touches(self.games.move_list.offsets[:-1] + choices, probabilities)
        games = self.games.play(choices)
        if (done := games.done).any():
            self._finished.append((games[done], self.running[done]))
            games, self.running = games[~done], self.running[~done]
        self.games = games.next_deal() if (games.to_move < 0).any() else games

    def _note_touches(self, chosen: Ints, probabilities: Doubles) -> None:
        """Note the touches with which `Player.act` would enter these moves of the flat list.

        A touch's probability is that of the moves which continue with it, divided by that of all
        the moves which fit the touches before it.
        """
        games, episodes, moves = self.games, self.running, self.games.move_list
        owner, touch, taken = moves.owner, moves.card, moves.taken
        while True:
            cards = touch[chosen]
            by_card = np.bincount(owner * CARDS + touch, probabilities, len(games) * CARDS)
            by_card = by_card.reshape(-1, CARDS)
            by_card = by_card / by_card.sum(axis=1, keepdims=True)
            self._touches.append(_Touches(games, episodes, cards, by_card.astype(np.float32)))

            # A game's own list of moves narrows with each touch, so it tells if another is needed.
            listed, card = games.move_list, cards[games.move_list.owner]
            fitting = (listed.card == card) | (listed.taken >> card & 1 == 1)
            midway = np.add.reduceat(fitting, listed.offsets[:-1], dtype=np.int64) > 1
            if not midway.any():
                return
            kept = midway[owner] & (touch == cards[owner])
            chosen, owner = (kept.cumsum() - 1)[chosen[midway]], (midway.cumsum() - 1)[owner[kept]]
            taken, probabilities, episodes = taken[kept], probabilities[kept], episodes[midway]
            touched = (
                games[index].touch(cards[index]) for index in np.flatnonzero(midway).tolist()
            )
            games = Positions.of(touched, reward=games.reward)
            masks = games.views().observation()["action_mask"]
            touch = (masks[owner] & _flags(taken)).argmax(axis=1)

    def blocks(self, history: bool) -> Iterator[Block]:
        """Yield the rows once all episodes are over: by episode, by seat, and in order of play."""
        batches, *arrays = zip(*self._touches, strict=True)
        touches, self._touches = _Touches(Positions.join(batches), *map(np.concatenate, arrays)), []
        finished, indices = zip(*self._finished, strict=True)
        finals = Positions.join(finished)[np.argsort(np.concatenate(indices))]

        seats = finals.rules.seats
        trajectory = touches.episode * seats + touches.games.to_move
        order = np.argsort(trajectory, kind="stable")
        episode, seat = np.divmod(trajectory[order], seats)
        ends = np.bincount(trajectory).cumsum()
        last = np.zeros(len(order), np.bool_)
        last[ends - 1] = True

        # A row's reward runs to the seat's next turn. Its first row is also paid what came before.
        so_far = touches.games.returns[order, seat]
        paid_to = np.where(last, finals.returns[episode, seat], np.roll(so_far, -1))
        small = {
            "action": touches.card[order],
            "reward": paid_to - np.where(np.roll(last, 1), 0, so_far),
            "terminated": last,
            "episode": self.first + episode,
            "seat": seat,
            "player": self.players[episode, seat],
            "probabilities": touches.probabilities[order],
        }

        types, start = columns(history), 0
        for stops in np.array_split(ends, min(len(order) // _BLOCK + 1, len(ends))):
            part = slice(start, stops[-1])
            games = touches.games[order[part]]
            rows = {
                name: array[part].astype(types[name].base, copy=False)
                for name, array in small.items()
            }
            rows |= games.views().observation(history=history) | {"hidden": _hidden(games)}
            at_end = finals[episode[stops - 1]].views(seat[stops - 1]).observation(history=history)
            yield Block(rows, stops - start, at_end["observation"])
            start = part.stop


def _flags(cards: Ints) -> Flags:
    """`[sets, 40]`, from sets in which bit n stands for card n."""
    octets = cards.astype("<i8").view(np.uint8).reshape(-1, 8)
    return np.unpackbits(octets, axis=1, count=CARDS, bitorder="little").view(np.int8)


def _hidden(games: Positions) -> Flags:
    """`[games, 40]`: how many seats after the mover a card's holder sits, IN_PACK, or 0 if seen."""
    rules, hands, each, mover = games.rules, games.hands, np.arange(len(games)), games.to_move
    dealt = hands.sum(axis=1) | games.table | games.piles.sum(axis=1)
    places = IN_PACK * _flags(card_set(rules.pack) & ~dealt)
    for step in range(1, rules.seats):
        places += step * _flags(hands[each, (mover + step) % rules.seats])
    return places
