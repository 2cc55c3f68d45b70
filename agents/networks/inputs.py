"""What a network may be shown, by name. An input is only computed when it is asked for.

| input | shape | holds |
|---|---|---|
| `context`, `features` | `[decisions, n]`, `[moves, m]` | the hand-made features |
| `owner` | `[moves]` | the decision that a move belongs to |
| `observation` | `[decisions, 663]` | the environment's |
| `cards` | `[decisions, 40, 10]` | for each card, `scopa_env.CARD_FACTS` |
| `history` | `[decisions, 40, 85]` | the deal's plays, as `scopa_env.HISTORY` |
| `move_card`, `move_taken` | `[moves]`, `[moves, 40]` | the card played, and the cards taken |
| `plays`, `play_mask` | `[decisions, t, 38]`, `[decisions, 1, t]` | the plays, newest first |
| `picks` | `[moves, 47]` | the rows of a sparse policy's first layer |
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from agents.networks.sparse_inputs import pick_moves, pick_positions
from scopa_env import CARDS, HISTORY, OBSERVATION, Positions, Rules, Views
from scopa_env.arrays import Floats
from scopa_env.engine.compiling.decorators import inline, kernel
from scopa_env.engine.encoding.history import PLAY, list_plays
from scopa_env.engine.encoding.knowledge import unseen
from scopa_env.engine.encoding.layout import clear
from scopa_env.engine.encoding.versions import ENCODERS
from scopa_env.engine.rules.bits import RANKS, lowest, rank_of, without_lowest
from scopa_env.engine.rules.record import Game, Games
from scopa_env.engine.rules.sizes import seat_after
from scopa_env.threads import in_parallel

DEFAULT_INPUTS = ("context", "features", "owner")
HISTORY_INPUTS = ("plays", "play_mask")
PLAY_SIZE = PLAY.size
# A hidden card lies with one of the three later seats, in turn, or in the pack.
PLACES = 4
PACK = PLACES - 1
# Hidden cards are told apart by rank, and by whether they are coins.
CLASSES = 2 * RANKS


@inline
def class_of(card: int) -> int:
    return rank_of(card) - 1 + (RANKS if card >= RANKS else 0)


CLASS_OF = np.array([class_of(card) for card in range(CARDS)])


@inline
def _tally(cards: int, row: Floats) -> None:
    while cards:
        row[class_of(lowest(cards))] += 1
        cards = without_lowest(cards)


@inline
def write_hidden_cards(game: Game, hidden: Floats) -> None:
    """[place, class]: how many such cards lie there, unseen by the seat to move."""
    for place in range(PLACES):
        clear(hidden[place], 0, CLASSES)
    pack = unseen(game, game.seat)
    for step in range(1, game.seats):
        hand = game.hands[seat_after(game, game.seat, step)]
        _tally(hand, hidden[step - 1])
        pack &= ~hand
    _tally(pack, hidden[PACK])


@kernel
def write_hidden(games: Games, hidden: Floats) -> None:
    for index in range(len(games)):
        write_hidden_cards(games[index], hidden[index])


def has_rounds(rules: Rules) -> bool:
    """Whether hands are dealt more than once in a deal."""
    return rules.deal_length > rules.round_length


Arrays = dict[str, NDArray[Any]]


class Inputs:
    """The inputs of a batch of decisions, as NumPy arrays: `inputs["context"]`.

    Args:
        games: Each has a move to make. Only the critic's inputs need `Positions`.
        features: The feature version.
        sees_score: False blanks the match score in the context.
        threads: How many may encode the features.
    """

    def __init__(
        self, games: Positions | Views, features: int, sees_score: bool = True, threads: int = 1
    ) -> None:
        self.games, self._version, self._sees_score = games, features, sees_score
        self._threads, self._known = threads, Arrays()

    def __getitem__(self, name: str) -> NDArray[Any]:
        if name not in self._known:
            self._known |= self.compute(name)
        return self._known[name]

    def compute(self, name: str) -> Arrays:
        """An input by its name, and any others that come about with it."""
        return (POLICY_INPUTS.get(name) or CRITIC_INPUTS[name])(self)

    def encode_hand_made(self) -> Arrays:
        encoder, games, offsets = (
            ENCODERS[self._version],
            self.games.raw,
            self.games.move_list.offsets,
        )
        context = np.empty((len(games), encoder.context.size), np.float32)
        features = np.empty((offsets[-1], encoder.move.size), np.float32)

        def fill(part: slice) -> None:
            encoder.fill(games[part], offsets[part.start :], context[part], features)

        in_parallel(fill, len(games), self._threads, least=256)
        if not self._sees_score and (score := encoder.context.get("match")):
            context[:, score] = 0
        return {"context": context, "features": features}

    def encode_history(self) -> Arrays:
        rows = self.games.views().observation(history=True)["observation"][:, OBSERVATION.size :]
        return {"history": rows.reshape(len(rows), CARDS, HISTORY.size).copy()}

    def encode_move_taken(self) -> Arrays:
        bits = self.games.move_list.taken[:, None] >> np.arange(CARDS) & 1
        return {"move_taken": bits.astype(np.float32)}

    def encode_plays(self) -> Arrays:
        """The mask is added to attention's logits. It hides every empty slot but the first."""
        plays = np.zeros((len(self.games), self.games.plays.max(initial=1), PLAY_SIZE), np.float32)
        list_plays(self.games.raw, plays)
        made = plays[:, :, PLAY["seat"]] @ np.ones(PLACES, np.float32)
        made[:, 0] = 1
        return {"plays": plays, "play_mask": (made[:, None] - 1) * 1e9}

    def encode_picks(self) -> Arrays:
        moves = self.games.move_list
        return {"picks": pick_moves(self.games.raw, moves.offsets, moves.codes)}

    def encode_hidden(self) -> Arrays:
        hidden = np.empty((len(self.games), PLACES, CLASSES), np.float32)
        write_hidden(self.games.raw, hidden)
        return {"hidden": hidden}

    def encode_position_picks(self) -> Arrays:
        return {"position_picks": pick_positions(self.games.raw, not has_rounds(self.games.rules))}


# Each of these follows from the view of the seat to move alone.
POLICY_INPUTS: dict[str, Callable[[Inputs], Arrays]] = {
    "context": Inputs.encode_hand_made,
    "features": Inputs.encode_hand_made,
    "owner": lambda inputs: {"owner": inputs.games.move_list.owner},
    "observation": lambda inputs: inputs.games.views().observation(),
    "cards": lambda inputs: {"cards": inputs.games.views().card_facts()},
    "history": Inputs.encode_history,
    "move_card": lambda inputs: {"move_card": inputs.games.move_list.card},
    "move_taken": Inputs.encode_move_taken,
    "plays": Inputs.encode_plays,
    "play_mask": Inputs.encode_plays,
    "picks": Inputs.encode_picks,
}
# These show hidden cards, so no policy may name them.
CRITIC_INPUTS: dict[str, Callable[[Inputs], Arrays]] = {
    "hidden": Inputs.encode_hidden,
    "position_picks": Inputs.encode_position_picks,
}
# The inputs that have a row for each move. The others have one for each decision.
BY_MOVE = ("features", "owner", "move_card", "move_taken", "picks")
