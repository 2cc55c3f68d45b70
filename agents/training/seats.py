"""Who sits beside and against the learner in each episode."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from agents.exact.strategies import loading
from agents.jobs.formats import Tensors
from agents.neural.player import weights_of
from agents.outside.watched import Watched
from agents.training.config import TrainConfig
from agents.training.pools import PAST, ROLES, SELF, players_in, weights_in
from agents.training.state import prefixed, under
from scopa_env import InputError, Player
from scopa_env.engine.compiling.arrays import Ints
from scopa_env.engine.learner_kernels import LEARNER
from scopa_env.engine.rules.sizes import side_of
from scopa_env.internal import Levels, load, numbered_levels, sub_seed, with_levels


@dataclass(frozen=True)
class Seating:
    chairs: Ints  # [episodes, seats]: LEARNER, or a key of `players`
    players: dict[int, Player]
    sides: Ints  # [episodes]: the learner's
    drawn: dict[str, Ints]  # the episodes of each member, by names such as "opponent/expert"


class Seats:
    """It owns every player that the run loads by name, and the run's past selves."""

    def __init__(self, config: TrainConfig, kept_levels: Levels | None = None) -> None:
        """A bare level stays what it was at the run's start."""
        self._kept_levels, self.levels = kept_levels or {}, Levels()
        self._config, self._seats = config, config.resolved_rules().seats
        self._pools = {role: weights_in(getattr(config, role)) for role in ROLES}
        self.named: dict[str, Watched] = {}
        self.past: list[Tensors] = []
        self.wants_past = any(PAST in pool for pool in self._pools.values())

    def load_pools(self) -> None:
        for role in ROLES:
            for name in players_in(getattr(self._config, role)):
                try:
                    self.load(name)
                except InputError as error:
                    if "," not in name and "*" not in name:
                        raise
                    raise InputError(f"{error} A pool is written {role}=[2*self,expert].") from None

    def load(self, name: str) -> Watched:
        if name not in self.named:
            for bare, newest in numbered_levels([name]).items():
                self.levels[bare] = self._kept_levels.get(bare, newest)
            numbered = with_levels(name, self.levels)
            with loading(self._config.progress):
                player = load(numbered, self._config.game, rules=self._config.rules)
            self.named[name] = Watched(name, player)
        return self.named[name]

    def weights(self) -> list[str]:
        """The hashes of the networks among the named players."""
        return weights_of(*(one.player for one in self.named.values()))

    def reseed(self, seed: int) -> None:
        for place, player in enumerate(self.named.values()):
            player.reseed(sub_seed(seed, place))

    def remember(self, weights: Tensors) -> None:
        self.past = [*self.past, weights][-self._config.past_selves :]

    def draw(
        self, turns: Ints, generator: np.random.Generator, revive: Callable[[Tensors], Player]
    ) -> Seating:
        """A member of each pool for each episode. The learner goes round the seats by `turns`.

        All these episodes share one past self, so that it decides for them in one batch.
        """
        players: dict[str, Player] = dict(self.named)
        if self.wants_past:
            players[PAST] = Watched(PAST, revive(self.past[generator.integers(len(self.past))]))
            players[PAST].reseed(int(generator.integers(2**63)))
        numbers = {name: number for number, name in enumerate(players)} | {SELF: LEARNER}
        members, drawn = {}, dict[str, Ints]()
        for role, pool in self._pools.items():
            weights = np.array([*pool.values()])
            places = generator.choice(len(pool), len(turns), p=weights / weights.sum())
            members[role] = np.array([numbers[name] for name in pool])[places]
            if getattr(self._config, role) is not None:
                drawn |= {f"{role}/{k}": np.flatnonzero(places == n) for n, k in enumerate(pool)}

        rows, own = np.arange(len(turns)), turns % self._seats
        chairs = np.repeat(members["opponent"][:, None], self._seats, axis=1)
        chairs[rows, own] = LEARNER
        if self._seats == 4:
            chairs[rows, own ^ 2] = members["partner"]
            # Against itself, the learner has the same partner on both sides.
            mirrored = members["opponent"] == LEARNER
            across = (own + 1 + 2 * generator.integers(2, size=len(turns))) % 4
            chairs[rows[mirrored], across[mirrored]] = members["partner"][mirrored]
        seated = {numbers[name]: one for name, one in players.items() if numbers[name] in chairs}
        return Seating(chairs, seated, side_of(own), drawn)

    def arrays(self) -> Tensors:
        return prefixed({str(number): one for number, one in enumerate(self.past)})

    def load_arrays(self, arrays: Tensors) -> None:
        kept = len({key.partition("/")[0] for key in arrays})
        self.past = [under(str(number), arrays) for number in range(kept)]

    def close(self) -> None:
        for player in self.named.values():
            player.close()
