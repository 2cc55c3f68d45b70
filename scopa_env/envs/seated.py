"""The games behind the Gymnasium environments: one seat learns, and players fill the others."""

import difflib
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium.utils import seeding

from scopa_env.arrays import Bools, Flags, Floats, Ints, Observations, Points
from scopa_env.engine import learner_kernels
from scopa_env.engine.rules.record import GAME
from scopa_env.engine.rules.sizes import deal_length
from scopa_env.envs.base import (
    INFO_KEYS,
    Options,
    check_touches,
    not_reset,
    refuse_fixed_keyword,
    states_of,
)
from scopa_env.envs.opponents import ROLES, Generators, Lineup
from scopa_env.envs.starts import Starts
from scopa_env.errors import InputError, unknown
from scopa_env.game.batches import Views
from scopa_env.game.position import Position, View
from scopa_env.game.rewards import weighted_lead, weights_of
from scopa_env.game.snapshot import as_columns, from_columns
from scopa_env.pickling import Data
from scopa_env.players.base import Player, PlayerLike, not_a_choice
from scopa_env.seeds import sub_seed, to_key

# One for all games, or one or None for each.
Seeds = int | Sequence[int | None] | None
SETTABLE = (*ROLES, "seat")
# The keys of a learner's info. Under each role stands the number of the player that was drawn.
LEARNER_KEYS = [*INFO_KEYS, *ROLES]
NAMES = {f"{role}_names": role for role in ROLES}


class Seated:
    """Games with the learner in one seat each. Between calls, each waits for it or is over."""

    def __init__(
        self,
        options: Options,
        size: int,
        opponent: PlayerLike,
        partner: PlayerLike | None,
        seat: int | None,
    ) -> None:
        self.options, rules = options, options.rules
        self.games = options.new_games(size)
        self.seats = np.zeros(size, np.int64)
        self.illegal = np.zeros(size, np.bool_)
        self.lineup, self._generators = Lineup(rules, size), Generators()
        # By game and seat: the number that its player has in the lineup.
        self._occupants = np.full((size, rules.seats), learner_kernels.LEARNER, np.int64)
        self._drawn = np.full((size, len(ROLES)), -1, np.int64)
        # Side 0's rewards since the learner's last step.
        self._unpaid = np.zeros(size, np.int64)
        # Under a weighted reward: the points by category at that step.
        self._weights = weights_of(options.reward)
        self._paid = np.zeros_like(self.games["points"][: size if self._weights else 0])
        self._ready = self._warned = self._seeded = False
        for name, value in (("seat", seat), ("opponent", opponent), ("partner", partner)):
            self.set_next(name, range(size), [value] * size)

    def _arrays(self) -> Data:
        own = {"occupants": self._occupants, "unpaid": self._unpaid}
        own |= {"paid": self._paid} if self._weights else {}
        return {"seats": self.seats, "illegal": self.illegal} | own

    def to_data(self) -> Data:
        flags = {"ready": self._ready, "warned": self._warned, "seeded": self._seeded}
        players = {"lineup": self.lineup.to_data(), "generators": self._generators.to_data()}
        return {"games": as_columns(self.games)} | self._arrays() | flags | players

    def load_data(self, data: Data) -> None:
        self.games = from_columns(data["games"], self.options.rules)
        for name, array in self._arrays().items():
            array[:] = data[name]
        self._ready, self._warned, self._seeded = data["ready"], data["warned"], data["seeded"]
        self.lineup.load_data(data["lineup"])
        self._generators.load_data(data["generators"])
        self._note_who_was_drawn(np.flatnonzero(self._occupants.max(axis=1) >= 0))

    def set_next(self, name: str, games: Sequence[int], values: Sequence[Any]) -> None:
        """Set one of SETTABLE in some games, from their next episodes on."""
        if name == "seat":
            self.lineup.set_seats(games, values)
        else:
            self.lineup.set_pools(name, games, values)
            self._retire()

    def _retire(self) -> None:
        if self.lineup.retire(self._occupants):
            self._generators.keep_only(self.lineup.entries)

    def require_reset(self) -> None:
        if not self._ready:
            raise not_reset()

    def check_seats(self, starts: Starts, mask: Bools | bool = True) -> None:
        """Refuse a position whose deal would end before the learner's turn."""
        if starts.placed is None:
            return
        rules, seats = self.options.rules, starts.learners_seats(self.lineup.seats)
        movers, left = starts.positions["seat"], deal_length(rules) - starts.positions["plays"]
        if (late := mask & starts.placed & ((seats - movers) % rules.seats >= left)).any():
            game = late.argmax()
            raise InputError(
                f"{f'Game {game}: ' if len(seats) > 1 else ''}The learner's seat {seats[game]} has "
                f"no card left to play in this position. Set seat to {movers[game]} or None."
            )

    def reset(
        self,
        seeds: Seeds,
        generator: np.random.Generator,
        starts: Starts,
        mask: Bools | None = None,
    ) -> None:
        """Start episode 0 of the seeds, or else the next one, in all games or those of a mask.

        The caller has checked the arguments. A first reset without a seed draws one.
        """
        fresh = np.arange(len(self.games)) if mask is None else np.flatnonzero(mask)
        whole = len(fresh) == len(self.games)
        if not whole:
            self.require_reset()
        if whole and (isinstance(seeds, int) or not self._seeded):
            seed = seeds if isinstance(seeds, int) else int(generator.integers(2**63))
            self._seed_all(seed, generator)
        elif isinstance(seeds, int):
            self._seed_apart({game: (seeds, game) for game in fresh.tolist()})
        if isinstance(seeds, Sequence):
            chosen = {game: seeds[game] for game in fresh.tolist()}
            self._seed_apart({game: (seed, 0) for game, seed in chosen.items() if seed is not None})
        if starts.given:
            dealt = self.games[fresh]
            starts.of_games(fresh).start(dealt, None)
            self.games[fresh] = dealt
        else:
            learner_kernels.restart(self.games, fresh)
        self.illegal[fresh] = False
        self._begin(fresh, starts.learners_seats(self.lineup.seats))

    def _seed_all(self, seed: int, generator: np.random.Generator) -> None:
        games = self.games
        games["seed"], games["stream"], games["episode"] = to_key(seed), np.arange(len(games)), -1
        self._occupants[:] = learner_kernels.LEARNER
        self._retire()
        self.lineup.relabel()
        self.lineup.reseed(int(generator.integers(2**63)))
        self._generators, self._seeded = Generators(), True

    def _seed_apart(self, starts: Mapping[int, tuple[int, int]]) -> None:
        """Give games a seed and a stream each. In stream 0, one plays as a single environment."""
        self.lineup.relabel()
        for index, (seed, stream) in starts.items():
            game = self.games[index]
            game["seed"], game["stream"], game["episode"] = to_key(seed), stream, -1
            players = int(seeding.np_random(seed)[0].integers(2**63))
            self._generators.seed(index, sub_seed(players, stream) if stream else players)

    def restart(self, ended: Ints) -> None:
        learner_kernels.restart(self.games, ended)
        self._begin(ended, self.lineup.seats)

    def _begin(self, fresh: Ints, wanted: Ints) -> None:
        pools = self.lineup.pools
        learner_kernels.take_seats(
            self.games,
            fresh,
            wanted,
            pools["opponent"],
            pools["partner"],
            self.seats,
            self._occupants,
        )
        self.lineup.draw_by_weights(self.games, fresh, self.seats, self._occupants)
        self._note_who_was_drawn(fresh)
        self._retire()
        # Points that are scored before the learner's first turn are paid at its first step.
        self._unpaid[fresh] = 0
        if self._weights:
            self._paid[fresh] = self.games["points"][fresh]
        self._let_others_play()

    def _note_who_was_drawn(self, rows: Ints) -> None:
        self._drawn[rows] = self.lineup.who_was_drawn(self.games, rows, self.seats, self._occupants)

    def names(self, role: str, game: int) -> tuple[str, ...]:
        """The names for the numbers that a game's info has under a role."""
        return self.lineup.names(role, game, int(self.seats[game]), self._occupants)

    def step(self, cards: Ints) -> Floats:
        """Touch a card in each running game, and give the learner's rewards since its last."""
        self.require_reset()
        self._warned = self._warned or check_touches(self.options, self.games, cards)
        if (other_play := self.options.other_play) is None:
            learner_kernels.touch_all(self.games, cards, self._unpaid, self.illegal)
        else:
            cards, illegal = other_play.true_touches(self.games, cards)
            learner_kernels.touch_all(self.games, cards, self._unpaid, self.illegal)
            self.illegal[:] = illegal
        self._let_others_play()
        rewards = np.empty(len(self.games), np.float32)
        learner_kernels.pay_out(self.seats, self._unpaid, rewards)
        if self._weights:
            lead = weighted_lead(self.games["points"] - self._paid, self._weights)
            rewards[:] = np.where(self.seats % 2, 0 - lead, lead)
            self._paid[:] = self.games["points"]
        return rewards

    def _let_others_play(self) -> None:
        # If a player raises, a game is left in another seat's turn, and only a reset mends that.
        self._ready, size = False, len(self.games)
        numbers, places = list(self.lineup.entries), np.empty(size, np.int64)
        turn = idle = 0
        while idle < len(numbers):
            known = np.empty(size, GAME)
            found = learner_kernels.waiting_for(
                self.games, self._occupants, numbers[turn], places, known
            )
            if found:
                self._let_play(
                    numbers[turn], Views(known[:found], self.options.rules), places[:found]
                )
            turn, idle = (turn + 1) % len(numbers), 0 if found else idle + 1
        self._ready = True

    def _let_play(self, number: int, views: Views, places: Ints) -> None:
        entry = self.lineup.entries[number]
        if (other_play := self.options.other_play) is not None:
            views = views.permute_suits(other_play.orders(self.games[places]))
        if apart := self._generators.apart(entry.player, places):
            for place in apart:
                game, alone = int(places[place]), slice(place, place + 1)
                moment = [int(self.games[name][game]) for name in ("episode", "deal", "plays")]
                with self._generators.of_game(game, number, entry, moment):
                    self._ask(entry.player, views[alone], places[alone])
            rest = np.delete(np.arange(len(places)), apart)
            views, places = views[rest], places[rest]
        if places.size:
            self._ask(entry.player, views, places)

    def _ask(self, player: Player, views: Views, places: Ints) -> None:
        choices = np.asarray(player.choose_batch(views))
        if choices.shape == (len(views),) and choices.dtype.kind in "iu":
            choices = choices.astype(np.int64)
            if (other_play := self.options.other_play) is not None:
                choices = other_play.true_choices(self.games[places], choices)
            if learner_kernels.answer(self.games, places, choices, self._unpaid):
                return
        raise not_a_choice(player, "Mend it, and call reset().")

    def observe(self, which: Ints | slice = slice(None)) -> tuple[Observations, Flags]:
        """Fresh observations and masks."""
        seats, options = self.seats[which], self.options
        return options.observer.observe(options.seen(self.games[which], seats), seats)

    def states(self, which: Ints | slice = slice(None)) -> Floats:
        """The full states from the learners' seats, also in games that are over."""
        self.require_reset()
        return states_of(self.games[which], self.seats[which])

    def info_rows(self) -> Points:
        """`[games, len(LEARNER_KEYS)]`: the values of each game's info."""
        rows = np.empty((len(self.games), len(LEARNER_KEYS)), np.int32)
        rows[:, len(INFO_KEYS) :] = self._drawn
        learner_kernels.write_infos(self.games, self.seats, self.illegal, rows)
        return rows

    def position(self, index: int) -> Position:
        self.require_reset()
        return Position(self.games[index : index + 1].copy(), self.options.rules)

    def view(self, index: int) -> View:
        games, seat = self.position(index).raw, int(self.seats[index])
        return View(self.options.seen(games, seat), self.options.rules, seat)

    def suit_orders(self) -> Ints:
        self.require_reset()
        return self.options.suit_orders(self.games)

    def close(self) -> None:
        self.lineup.close()


def refuse_idle_attribute(env: object, name: str) -> None:
    """Refuse to set an attribute that looks as if it would change the games, and would not."""
    refuse_fixed_keyword(env, name)
    if name in NAMES:
        raise InputError(f"{name} follows from the {NAMES[name]}. Set {NAMES[name]} instead.")
    if name not in SETTABLE and difflib.get_close_matches(name.lower(), SETTABLE, cutoff=0.85):
        raise unknown("attribute", name, SETTABLE)


def of_next_episodes(role: str) -> property:
    """An environment's `opponent` or `partner`: as it was given, and for all its games."""

    def read(env: Any) -> Any:
        return env._seated.lineup.given(role, 0)

    def write(env: Any, pool: Any) -> None:
        size = len(env._seated.games)
        env._seated.set_next(role, range(size), [pool] * size)

    return property(read, write, doc=f"The {role}. A new one plays from the next episode on.")
