"""Who meets whom: a round robin, players against references, or cross-play."""

import itertools
from dataclasses import dataclass

from agents.evaluation.config import EvaluateConfig


@dataclass(frozen=True, eq=False)
class Pairing:
    """Entrants by their places. `a` sits beside itself, unless it has a `partner`."""

    a: int
    b: int
    stem: str  # of its files. No newcomer changes it.
    config: EvaluateConfig  # with this pairing's own number of decks
    partner: int | None = None

    @property
    def team(self) -> list[int]:
        return [self.a] if self.partner is None else [self.a, self.partner]


def pairings_of(config: EvaluateConfig) -> list[Pairing]:
    players = range(len(config.players))
    if not config.against:
        return [Pairing(a, b, f"{a}-{b}", config) for a, b in itertools.combinations(players, 2)]
    decks = config.suite.decks(config.game) if config.suite else {}
    configs = [
        config.model_copy(update={"deals": decks.get(name, config.deals)})
        for name in config.against
    ]
    teams: list[tuple[int, int | None, str]] = [(a, None, str(a)) for a in players]
    if config.crossplay:
        teams += [
            (a, partner, f"{a}+{partner}") for a, partner in itertools.permutations(players, 2)
        ]
    return [
        Pairing(a, len(players) + number, f"{stem}-r{number}", own, partner)
        for a, partner, stem in teams
        for number, own in enumerate(configs)
    ]
