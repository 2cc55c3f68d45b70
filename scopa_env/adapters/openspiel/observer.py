"""What a seat observes, and with perfect recall all that it knows, as text and as a tensor."""

import math
from functools import lru_cache
from itertools import pairwise
from typing import Any

import numpy as np
import pyspiel

from scopa_env.adapters.openspiel.tree import CHANCE, Node
from scopa_env.engine.rules.bits import card_of, only, taken_by
from scopa_env.engine.rules.record import NOBODY
from scopa_env.engine.rules.sizes import deal_length, round_length
from scopa_env.game.cards import cards_in, format_cards, unpack_move
from scopa_env.game.rules import Rules


@lru_cache(maxsize=4096)
def _cards(cards: int) -> str:
    return format_cards(cards_in(cards))


@lru_cache(maxsize=4096)
def _move(move: int) -> str:
    return str(unpack_move(move))


class Observer:
    """OpenSpiel's observer: `dict` names the parts of `tensor`, and `set_from` fills them."""

    def __init__(self, rules: Rules, kind: Any) -> None:
        self._recall, self._public = kind.perfect_recall, kind.public_info
        self._own = kind.private_info == pyspiel.PrivateInfoType.SINGLE_PLAYER
        everyone = kind.private_info == pyspiel.PrivateInfoType.ALL_PLAYERS
        self._others = range(rules.seats if everyone else 0)
        self._pack, self._length = np.array(rules.pack), deal_length(rules)
        self._rounds = self._length // round_length(rules)

        root = Node.root(rules)
        planes, numbers = self._planes(root, 0), self._numbers(root, 0)
        shapes = {name: [len(sets), len(self._pack)] for name, sets in planes.items()}
        shapes |= {name: [len(values)] for name, values in numbers.items()}
        ends = np.cumsum([0, *map(math.prod, shapes.values())])
        self.tensor = np.zeros(ends[-1], np.float32)
        self.dict = {
            name: self.tensor[start:end].reshape(shapes[name])
            for name, (start, end) in zip(shapes, pairwise(ends), strict=True)
        }

    def set_from(self, state: Any, player: int) -> None:
        sets = [cards for part in self._planes(state.node, player).values() for cards in part]
        planes = np.array(sets, np.int64)[:, None] >> self._pack & 1
        self.tensor[: planes.size] = planes.ravel()
        numbers = self._numbers(state.node, player).values()
        self.tensor[planes.size :] = [number for part in numbers for number in part]

    def string_from(self, state: Any, player: int) -> str:
        node: Node = state.node
        parts = [f"seat {player}"] if self._own else []
        for seat in self._shown(player):
            if self._recall:
                parts.append(
                    f"dealt {', '.join(map(_cards, filter(None, node.hands(seat)))) or '-'}"
                )
            else:
                parts.append(f"hand {_cards(node.hand(seat))}")
        if self._public:
            parts += self._past(node) if self._recall else self._present(node)
            if node.begun:
                parts.append(f"begun {_cards(node.begun)}")
            if node.player == CHANCE:
                parts.append(f"undealt {node.undealt.bit_count()}")
        return " | ".join(parts)

    def _shown(self, player: int) -> range:
        """The seats whose hands are observed."""
        return range(player, player + 1) if self._own else self._others

    def _past(self, node: Node) -> list[str]:
        plays = ", ".join(map(_move, node.plays)) or "-"
        return [f"opening {_cards(node.dealt[0])}", f"plays {plays}"]

    def _present(self, node: Node) -> list[str]:
        game = node.games[0]
        taker = "-" if game["last_taker"] == NOBODY else game["last_taker"]
        return [
            f"table {_cards(int(game['table']))}",
            f"piles {', '.join(map(_cards, game['piles'].tolist()))}",
            "scope {}-{}".format(*game["scope"]),
            f"last_taker {taker}",
        ]

    def _planes(self, node: Node, player: int) -> "dict[str, list[int]]":
        """The sets of cards. Each becomes a row with a column for each card of the pack."""
        planes, shown = {}, self._shown(player)
        if shown:
            planes["hand"] = [node.hand(seat) for seat in shown]
        if shown and self._recall:
            padded = [(node.hands(seat) + (0,) * self._rounds)[: self._rounds] for seat in shown]
            planes["dealt"] = [hand for hands in padded for hand in hands]
        if self._public:
            planes["table"] = node.games["table"].tolist()
            planes["piles"] = node.games["piles"][0].tolist()
            planes["begun"] = [node.begun]
        if self._public and self._recall:
            to_come = [0] * (self._length - len(node.plays))
            planes["opening"] = [node.dealt[0]]
            planes["played"] = [only(card_of(move)) for move in node.plays] + to_come
            planes["taken"] = [taken_by(move) for move in node.plays] + to_come
        return planes

    def _numbers(self, node: Node, player: int) -> "dict[str, list[float]]":
        numbers: dict[str, list[float]] = {}
        seats = range(node.rules.seats)
        if self._own:
            numbers["seat"] = [seat == player for seat in seats]
        if self._public:
            taker = node.games["last_taker"].item()
            numbers["last_taker"] = [seat == taker for seat in seats]
            numbers["scope"] = node.games["scope"][0].tolist()
            numbers["undealt"] = [node.undealt.bit_count() / len(self._pack)]
        return numbers
