"""OpenSpiel's policies and bots as our players. Their states are rebuilt from a view alone."""

import math
import random
from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pyspiel

from scopa_env.adapters.openspiel.game import Game, State, load_game, state_knowing
from scopa_env.arrays import Doubles
from scopa_env.errors import InputError
from scopa_env.game.batches import Views
from scopa_env.game.cards import Move, card_set, pack_move
from scopa_env.game.position import View, require_turn
from scopa_env.players.base import Player

# Gets the game, the player's id and a seed.
MakeBot = Callable[[Game, int, int], Any]


def state_of(view: View, seed: int) -> State:
    """A state that fits a view, at the start of its move. The leader becomes player 0."""
    require_turn(view)
    game, plays = load_game(view.rules.game, view.rules), view.plays
    if len(view.history) < plays:
        raise InputError(
            f"An OpenSpiel state needs all {plays} plays of the deal, but this view has "
            f"{len(view.history)}: it was set up from its cards. Give its whole history."
        )
    table, moves = view._field("opening"), view._field("history")[:plays]
    try:
        return state_knowing(game, table, moves, card_set(view.hand), seed)
    except InputError:
        raise InputError(
            f"{view!r} began with a table that redeal_kings deals again, so OpenSpiel has no such "
            "state. Give another deck, or turn that rule off."
        ) from None


class _Asking(Player):
    """Makes whole moves of the answers for single actions."""

    def __init__(self, name: str) -> None:
        self.name = name

    @abstractmethod
    def _ask(self, state: State) -> Mapping[int, float]:
        """The probability of each action."""

    def _move_probabilities(self, view: View, seed: int) -> Doubles:
        """Each legal move's probability. In mid-move, given the cards that have been touched."""
        state, moves = state_of(view, seed), list(map(pack_move, view.legal_moves))
        while len(moves) > 1 and len(actions := set(map(state.node.action_to, moves))) == 1:
            state.apply_action(*actions)
        found = dict(self._spread(state)) if len(moves) > 1 else {}
        probabilities = np.array([found.get(move, 0.0) for move in moves])
        return (
            probabilities / probabilities.sum()
            if probabilities.any()
            else np.full(len(moves), 1 / len(moves))
        )

    def _spread(self, state: State) -> Iterator[tuple[int, float]]:
        for action, probability in self._checked(state).items():
            moves = state.node.branches[action]
            rest = self._spread(state.child(action)) if len(moves) > 1 else [(moves[0], 1.0)]
            yield from ((move, probability * share) for move, share in rest)

    def _checked(self, state: State) -> dict[int, float]:
        """The probabilities, scaled to sum to 1. Deep CFR leaves some on illegal actions."""
        answer = {
            action: float(probability)
            for action, probability in self._ask(state).items()
            if probability
        }
        legal, total = answer.keys() <= state.node.branches.keys(), sum(answer.values())
        if legal and answer and all(0 < probability < math.inf for probability in answer.values()):
            return {action: probability / total for action, probability in answer.items()}
        gave = f"it gave {answer} for the legal actions {state.legal_actions()}"
        if not legal:
            raise self._at_a_loss(state, gave)
        raise self._at_a_loss(state, gave, "Chances must be finite, 0 or more, and not all 0.")

    def _at_a_loss(
        self,
        state: State,
        reason: str,
        advice: str = "Check that it was made for this game and this seat.",
    ) -> InputError:
        return InputError(
            f"{self.name} has no legal answer at '{state.information_state_string()}' of "
            f"{state.get_game()}: {reason}. {advice}"
        )


class _PolicyPlayer(_Asking):
    def __init__(self, policy: Any, name: str) -> None:
        super().__init__(name)
        self._policy = policy

    def choose(self, view: View) -> Move:
        probabilities = self._move_probabilities(view, 0).tolist()
        return random.Random(self.roll()).choices(view.legal_moves, probabilities)[0]

    def probabilities(self, views: Views) -> Doubles:
        return np.array(
            [
                probability
                for view in Views.of(views)
                for probability in self._move_probabilities(view, 0)
            ]
        )

    def _ask(self, state: State) -> Mapping[int, float]:
        # Only the policies in Python know their game.
        own = getattr(self._policy, "game", None)
        if isinstance(own, pyspiel.Game) and str(own) != str(state.get_game()):
            raise InputError(
                f"{self.name} is a policy of {own}, but the game is {state.get_game()}. "
                "Play the policy's own game, with its rules."
            )
        try:
            return dict(self._policy.action_probabilities(state))
        except (LookupError, pyspiel.SpielError) as error:
            raise self._at_a_loss(state, f"it raised {type(error).__name__}") from error


class _BotPlayer(_Asking):
    def __init__(self, make: MakeBot, name: str) -> None:
        super().__init__(name)
        self._make = make
        self.reseed(0)

    def reseed(self, seed: int) -> None:
        super().reseed(seed)
        self._bots: dict[tuple[str, int], Any] = {}

    def choose(self, view: View) -> Move:
        return view.legal_moves[int(np.argmax(self._move_probabilities(view, self.roll())))]

    def _ask(self, state: State) -> Mapping[int, float]:
        game, seat = state.get_game(), state.current_player()
        if (key := (str(game), seat)) not in self._bots:
            self._bots[key] = self._make(game, seat, self.roll() % 2**31)
        bot = self._bots[key]
        if not isinstance(bot, pyspiel.Bot):
            raise InputError(f"{bot!r} is no bot. Give a pyspiel.Bot for seat {seat}.")
        if isinstance(bot, pyspiel.ISMCTSBot | pyspiel.MCTSBot):
            raise InputError(
                f"pyspiel.{type(bot).__name__} lets go of the GIL, and would crash on a game in "
                "Python. Use the bot of that name in open_spiel.python.algorithms."
            )
        _bring(bot, state)
        return {bot.step(state.clone()): 1.0}


def _bring(bot: Any, state: State) -> None:
    """Put a bot at a state. One that cannot start there is told all that led to it."""
    if type(bot).restart_at is not pyspiel.Bot.restart_at:
        bot.restart_at(state)
        return
    bot.restart()
    past = state.get_game().new_initial_state()
    for action in state.history():
        bot.inform_action(past, past.current_player(), action)
        past.apply_action(action)


def from_policy(policy: Any, name: str = "openspiel_policy") -> Player:
    """An OpenSpiel policy, in Python or in C++, as a player with exact probabilities."""
    if not callable(getattr(policy, "action_probabilities", None)):
        raise InputError(
            f"{policy!r} is no OpenSpiel policy. Give one such as solver.average_policy(); "
            "bots go to from_bots."
        )
    return _PolicyPlayer(policy, name)


def from_bots(bots: Sequence[Any] | MakeBot, name: str = "openspiel_bot") -> Player:
    """OpenSpiel bots as a player: one for each player id, or a function `(game, id, seed)`."""
    if hasattr(bots, "action_probabilities"):
        raise InputError(f"A {type(bots).__name__} is a policy. Give it to from_policy.")
    if callable(bots):
        return _BotPlayer(bots, name)
    if not isinstance(bots, list | tuple):
        raise InputError(
            "Most bots play only one seat, so give a list with one for each, or a function "
            f"(game, player_id, seed) that makes one, not a {type(bots).__name__}."
        )

    def listed(game: Game, seat: int, seed: int) -> Any:
        if len(bots) != game.rules.seats:
            raise InputError(f"{game} needs {game.rules.seats} bots, not {len(bots)}.")
        return bots[seat]

    return _BotPlayer(listed, name)
